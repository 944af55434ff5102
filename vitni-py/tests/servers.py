"""The same tools on either SDK. As a program, this serves them on stdio and signs with srv.key."""

import sys
from pathlib import Path

import anyio
from mcp.shared.exceptions import MCPError

import vitni.mcp


def new_server(sdk, **options):
    if sdk == "fastmcp":
        from fastmcp import FastMCP as Server
    else:
        from mcp.server import MCPServer as Server
    server = Server("srv", **options)

    @server.tool()
    def add(a: int, b: int) -> int:
        vitni.current_call().add_usd_micros(150).set_requester("ada")
        return a + b

    @server.tool()
    async def fail() -> str:
        vitni.current_call().set_status("FAILED", "RATE_LIMITED")
        raise ValueError("too often")

    @server.tool()
    async def refuse() -> str:
        raise MCPError(-32602, "no")

    @server.tool()
    async def hang() -> str:
        vitni.current_call().add_tokens(9)
        Path("hanging").touch()
        await anyio.sleep_forever()

    @server.tool()
    def read(path: str) -> str:
        return Path(path).read_text()

    return server


if __name__ == "__main__":
    options = {"show_banner": False} if sys.argv[1] == "fastmcp" else {}
    vitni.mcp.sign(new_server(sys.argv[1]), vitni.Performer("srv.key", journal="srv.jsonl")).run(**options)

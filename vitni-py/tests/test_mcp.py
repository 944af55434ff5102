import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import fastmcp
import pytest
import servers
import uvicorn
from conftest import ROOT, audit_all, journalled, new_performer, payload
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
from mcp import Client, ClientSession, StdioServerParameters, stdio_client
from mcp.client.auth.extensions.client_credentials import ClientCredentialsOAuthProvider
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.shared.exceptions import MCPError
from servers import new_server
from starlette.responses import JSONResponse

import vitni
import vitni.mcp

pytestmark = pytest.mark.anyio

fastmcp.settings.check_for_updates = "off"
NO_UPDATE_CHECK = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
RECEIPT = "dev.vitni/receipt"


def verifying(client, performer_id="srv", **options):
    return vitni.mcp.verify(client, vitni.Verifier("keys.json"), performer_id, **options)


def call_of(client):
    return client.call_tool_mcp if isinstance(client, fastmcp.Client) else client.call_tool


@asynccontextmanager
async def serving(app_at):
    """Serves `app_at(origin)` on a port of this machine, and gives the origin."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        http = uvicorn.Server(uvicorn.Config(app_at(origin), log_level="error"))
        task = asyncio.create_task(http.serve([listener]))
        try:
            yield origin
        finally:
            http.should_exit = True
            await task


@asynccontextmanager
async def client_of(sdk, transport, mode):
    performer, kind = new_performer("srv"), fastmcp.Client if sdk == "fastmcp" else Client
    if transport == "stdio":
        command = {"command": sys.executable, "args": [servers.__file__, sdk], "env": NO_UPDATE_CHECK}
        target = StdioTransport(**command, keep_alive=False) if sdk == "fastmcp" else StdioServerParameters(**command)
        yield kind(target, mode=mode)
        return
    server = vitni.mcp.sign(new_server(sdk), performer)
    async with serving(lambda _: server.http_app() if sdk == "fastmcp" else server.streamable_http_app()) as origin:
        yield kind(f"{origin}/mcp", mode=mode)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("sdk", ["mcp", "fastmcp"])
async def test_each_result_is_signed_journalled_and_verified(sdk, transport, mode):
    async with client_of(sdk, transport, mode) as client, verifying(client, journal="seen.jsonl"):
        arguments = {"a": 2**53, "b": 1}
        result = await call_of(client)("add", arguments)
        assert result.content[0].text == str(2**53 + 1)
        assert vitni.Verifier("keys.json").verify_attached(result, inputs=arguments).receipt["requester_id"] == "ada"
        assert (await call_of(client)("fail", {})).is_error
        with pytest.raises(MCPError, match="private key"):
            await call_of(client)("read", {"path": "srv.key"})
    said = [(it.method, it.receipt["reason"], it.cost.usd_micros) for it in journalled("srv")]
    assert said == [("mcp:add", None, 150), ("mcp:fail", "RATE_LIMITED", 0), ("mcp:read", "DELIVERY_FAIL", 0)]
    assert [it.receipt_id for it in journalled("seen")] == [it.receipt_id for it in journalled("srv")[:2]]


async def test_an_error_and_a_cancellation_are_journalled():
    async with Client(vitni.mcp.sign(new_server("mcp"), new_performer("srv")), mode="legacy") as client:
        assert "dev.vitni/keys" in client.server_capabilities.experimental
        with pytest.raises(MCPError, match="no"):
            await client.call_tool("refuse")
        hanging = asyncio.create_task(client.call_tool("hang"))
        while not Path("hanging").exists():
            await anyio.sleep(0.01)
        hanging.cancel()
        with anyio.fail_after(120):
            while Path("srv.jsonl").read_text().count("\n") < 2:
                await anyio.sleep(0.01)
    assert [(it.status, it.cost.tokens) for it in journalled("srv")] == [("REJECTED", 0), ("FAILED", 9)]


def changed(result, _earlier):
    return result | {"content": []}


def unsigned(result, _earlier):
    return result | {"_meta": {}}


def replayed(_result, earlier):
    return earlier


@pytest.mark.parametrize("kind", [Client, fastmcp.Client, lambda server: fastmcp.Client(server).new()])
@pytest.mark.parametrize(
    ("edit", "reason"), [(changed, "outputs_mismatch"), (unsigned, "missing_receipt"), (replayed, "replayed")]
)
async def test_a_result_that_does_not_verify_becomes_an_error(kind, edit, reason):
    server, results = vitni.mcp.sign(new_server("mcp"), new_performer("srv")), []

    async def edit_the_second(ctx, call_next):
        result = await call_next(ctx)
        if ctx.method == "tools/call":
            results.append(result)
        return edit(result, results[0]) if ctx.method == "tools/call" and len(results) == 2 else result

    server.middleware.insert(0, edit_the_second)
    async with verifying(kind(server)) as client:
        await call_of(client)("add", {"a": 1, "b": 2})
        with pytest.raises(MCPError) as raised:
            await call_of(client)("add", {"a": 1, "b": 2})
    assert (raised.value.code, raised.value.data) == (vitni.mcp.REJECTED_CODE, {"reason": reason})


async def test_copies_of_a_client_and_proxies_verify_too():
    new_performer("srv")
    client = verifying(fastmcp.Client(new_server("fastmcp")))
    async with client.new() as copy, fastmcp.Client(create_proxy(client)) as proxied:
        for caller in (copy, proxied):
            with pytest.raises(Exception, match="missing_receipt"):
                await caller.call_tool("read", {"path": "keys.json"})


async def test_misuse_is_refused():
    server = vitni.mcp.sign(new_server("mcp"), performer := new_performer("srv"))
    with pytest.raises(ValueError, match="signs already"):
        vitni.mcp.sign(server, performer)
    with pytest.raises(TypeError, match="Server"):
        vitni.mcp.sign("server", performer)
    with pytest.raises(TypeError, match="MCP client"):
        verifying("http://127.0.0.1/mcp")
    async with Client(server, mode="legacy") as official, fastmcp.Client(server) as other:
        for client in (official, official.session, other):
            with pytest.raises(ValueError, match="connected already"):
                verifying(client)


async def test_the_sdks_oauth_logs_in_and_the_receipt_names_the_token():
    class Tokens:
        async def verify_token(self, token):
            return AccessToken(token=token, client_id="agent", scopes=[]) if token == "issued" else None

        async def get_tokens(self):
            return None

        async def set_tokens(self, tokens):
            pass

    def app_at(origin):
        settings = AuthSettings(issuer_url=origin, resource_server_url=f"{origin}/mcp", validate_token_resource=False)
        server = new_server("mcp", token_verifier=Tokens(), auth=settings)

        @server.custom_route("/.well-known/oauth-authorization-server", ["GET"])
        async def metadata(_request):
            endpoints = {"authorization_endpoint": f"{origin}/authorize", "token_endpoint": f"{origin}/token"}
            return JSONResponse({"issuer": origin, "response_types_supported": ["code"], **endpoints})

        @server.custom_route("/token", ["POST"])
        async def token(_request):
            return JSONResponse({"access_token": "issued", "token_type": "Bearer"})

        return vitni.mcp.sign(server, new_performer("srv")).streamable_http_app()

    async with serving(app_at) as origin:
        auth = ClientCredentialsOAuthProvider(f"{origin}/mcp", Tokens(), "agent", "password", issuer=origin)
        async with verifying(Client(f"{origin}/mcp", auth=auth)) as client:
            result = await client.call_tool("add", {"a": 1, "b": 2})
    assert "dev.vitni/challenge" in payload(result.meta[RECEIPT])["ext"]
    assert vitni.Verifier("keys.json").verify_attached(result, token="issued").valid


async def test_a_python_agent_a_python_server_and_a_rust_server_leave_one_tree():
    new_performer("weather")
    example = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "debug/examples/orchestrator")
    planner = vitni.mcp.sign(MCPServer("planner"), new_performer("planner"))

    @planner.tool()
    async def plan(city: str) -> str:
        vitni.current_call().add_usd_micros(500)
        rust = stdio_client(StdioServerParameters(command=str(example), args=[".", "weather"]))
        async with rust as streams, verifying(ClientSession(*streams), "weather") as weather:
            await weather.initialize()
            return (await weather.call_tool("forecast", {"city": city})).content[0].text

    @vitni.receipted(new_performer("agent"))
    async def trip(city):
        vitni.current_call().add_tokens(1000).add_usd_micros(30)
        app = planner.streamable_http_app()
        async with serving(lambda _: app) as origin, verifying(Client(f"{origin}/mcp"), "planner") as client:
            return (await client.call_tool("plan", {"city": city})).content[0].text

    assert await trip("Lisbon") == "It will be sunny in Lisbon."
    report = audit_all(by="performer", complete=True)
    costs = {group.values["performer"]: (group.totals.tokens, group.totals.usd_micros) for group in report.groups}
    assert (report.valid, len(report.trees), report.receipts) == (True, 1, 5)
    assert costs == {"agent": (1000, 30), "planner": (0, 500), "weather": (310, 2000)}
    without_rust = vitni.Verifier("keys.json").audit("agent.jsonl", "planner.jsonl")
    assert [finding.reason for finding in without_rust.findings] == ["missing_child"]

"""The official Python client, which logs in if it has to. It prints each answer, and stops at an error.

Usage: client.py URL TOOL [FILE]. It calls the tool once or, given FILE, until that file exists.
"""

import asyncio
import sys
from pathlib import Path

from mcp import Client
from mcp.client.oauth import BrowserAuth


async def main(url: str, tool: str, stop_file: str | None = None) -> None:
    async with Client(url, auth=BrowserAuth("example client")) as client:
        while True:
            result = await client.call_tool(tool, {"topic": "tides"})
            if result.is_error:
                raise RuntimeError(result.content)
            print(result.content[0].text, flush=True)
            if stop_file is None or Path(stop_file).exists():
                return


asyncio.run(main(*sys.argv[1:]))

"""Logs in with the official Python client, makes a call for each line of stdin, and prints its result."""

import asyncio
import sys

from mcp import Client
from mcp.client.oauth import BrowserAuth


async def main() -> None:
    async with Client(sys.argv[1], auth=BrowserAuth("test")) as client:
        while await asyncio.to_thread(sys.stdin.readline):
            result = await client.call_tool("whoami", {})
            print(result.model_dump_json(by_alias=True, exclude_unset=True), flush=True)


asyncio.run(main())

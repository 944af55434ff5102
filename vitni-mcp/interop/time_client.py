"""Calls every tool of the server whose command line is given, and prints the results as JSON."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters

CALLS = {
    "get_current_time": {"timezone": "Asia/Tokyo"},
    "convert_time": {"source_timezone": "UTC", "time": "16:30", "target_timezone": "Asia/Tokyo"},
}


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == set(CALLS)
        for name, arguments in CALLS.items():
            result = await client.call_tool(name, arguments)
            sent = result.model_dump(mode="json", by_alias=True, exclude_unset=True)
            print(json.dumps([name, arguments, sent]))


asyncio.run(main())

"""The MCP server that the agents in this folder call. It signs with weather.key."""

from mcp.server import MCPServer

import vitni
import vitni.mcp

server = MCPServer("weather")


@server.tool()
def forecast(city: str) -> str:
    """Gives tomorrow's forecast."""
    vitni.current_call().add_usd_micros(2_000)
    return f"It will be sunny in {city}."


if __name__ == "__main__":
    vitni.mcp.sign(server, vitni.Performer("weather.key", journal="weather.jsonl")).run()

"""An openai-agents agent whose run and tools leave one tree of receipts. Its model is a fake, which follows a script."""

import asyncio
import sys
from pathlib import Path

from agents import Agent, RunConfig, Runner, function_tool
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call

import vitni
import vitni.mcp

SCRIPT = [
    [
        function_call("forecast", {"city": "Lisbon"}, call_id="1"),
        function_call("book", {"city": "Lisbon"}, call_id="2"),
    ],
    [assistant_message("It will be sunny, and the hotel is booked.")],
]


@vitni.receipted
def book(city: str, nights: int = 1) -> str:
    """Books a hotel."""
    vitni.current_call().add_usd_micros(90_000_000 * nights)
    return f"Booked {nights} night(s) in {city}."


@vitni.receipted(vitni.Performer("agent.key", journal="agent.jsonl"))
async def plan(prompt: str) -> str:
    script = str(Path(__file__).with_name("weather_server.py"))
    weather = MCPServerStdio({"command": sys.executable, "args": [script]}, client_session_timeout_seconds=300)
    async with vitni.mcp.verify(weather, vitni.Verifier("keys.json"), "weather"):
        agent = Agent("planner", model=ScriptedModel(SCRIPT), tools=[function_tool(book)], mcp_servers=[weather])
        result = await Runner.run(agent, prompt, run_config=RunConfig(tracing_disabled=True))
    return str(result.final_output)


print(asyncio.run(plan("Plan a night in Lisbon.")))

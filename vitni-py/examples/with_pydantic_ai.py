"""A pydantic-ai agent whose run and tools leave one tree of receipts. Its model is a fake, which calls each tool."""

import asyncio
from pathlib import Path

from fastmcp import Client
from pydantic_ai import Agent, RunContext
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.test import TestModel

import vitni
import vitni.mcp


@vitni.receipted(ignore=["ctx"])
def book(ctx: RunContext[None], city: str, nights: int = 1) -> str:
    """Books a hotel."""
    vitni.current_call().add_usd_micros(90_000_000 * nights)
    return f"Booked {nights} night(s) in {city}."


@vitni.receipted(vitni.Performer("agent.key", journal="agent.jsonl"))
async def plan(prompt: str) -> str:
    weather = Client(Path(__file__).with_name("weather_server.py"), keep_alive=False)
    vitni.mcp.verify(weather, vitni.Verifier("keys.json"), "weather")
    result = await Agent(TestModel(), tools=[book], toolsets=[MCPToolset(weather)]).run(prompt)
    return str(result.output)


print(asyncio.run(plan("Plan a night in Lisbon.")))

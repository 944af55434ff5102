"""A LangChain agent whose run and tools leave one tree of receipts. Its model is a fake, which follows a script."""

import asyncio
from pathlib import Path
from typing import Any

from fastmcp import Client
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import vitni
import vitni.mcp

CALLS = [{"name": name, "args": {"city": "Lisbon"}, "id": name} for name in ("forecast", "book")]
SCRIPT = [AIMessage("", tool_calls=CALLS), AIMessage("It will be sunny, and the hotel is booked.")]


class FakeModel(GenericFakeChatModel):  # type: ignore[misc]
    def bind_tools(self, tools: Any, **options: Any) -> "FakeModel":
        return self


@vitni.receipted
def book(city: str, nights: int = 1) -> str:
    """Books a hotel."""
    vitni.current_call().add_usd_micros(90_000_000 * nights)
    return f"Booked {nights} night(s) in {city}."


@vitni.receipted(vitni.Performer("agent.key", journal="agent.jsonl"))
async def plan(prompt: str) -> str:
    weather = Client(Path(__file__).with_name("weather_server.py"), keep_alive=False)
    vitni.mcp.verify(weather, vitni.Verifier("keys.json"), "weather")
    async with MCPAdapter(weather) as adapter:
        agent = create_agent(FakeModel(messages=iter(SCRIPT)), [book, *await adapter.list_tools()])
        result = await agent.ainvoke({"messages": [prompt]})
    return str(result["messages"][-1].content)


print(asyncio.run(plan("Plan a night in Lisbon.")))

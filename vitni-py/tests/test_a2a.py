import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Part, Role, SendMessageRequest
from a2a.utils.errors import A2AError
from conftest import audit_all, journalled, new_performer
from starlette.applications import Starlette

import vitni
import vitni.a2a

pytestmark = pytest.mark.anyio


class Agent(AgentExecutor):
    async def execute(self, context, event_queue):
        way = context.get_user_input()
        if way != "unsigned":
            vitni.current_call().add_usd_micros(40)
        if way in ("message", "unsigned"):
            return await event_queue.enqueue_event(new_text_message("a"))
        if way == "raise":
            raise ValueError("broken")
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if way == "ask":
            return await task.requires_input(task.new_agent_message([Part(text="a")]))
        await task.add_artifact([Part(text="a")], "1", last_chunk=way == "whole")
        if way == "chunks":
            await task.add_artifact([Part(raw=b"b")], "1", append=True, last_chunk=True)
            vitni.current_call().add_tokens(2)
        await task.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


@asynccontextmanager
async def asking(executor, streaming=True):
    """Gives a function that sends a text to the agent, in this process, and returns the verified answers."""
    interface = AgentInterface(url="http://127.0.0.1/", protocol_binding="JSONRPC", protocol_version="1.0")
    card = AgentCard(name="agent", capabilities=AgentCapabilities(streaming=True), supported_interfaces=[interface])
    vitni.a2a.advertise(card, vitni.Keyring("keys.json"))
    assert card.capabilities.extensions[0].uri == "dev.vitni/keys"
    app = Starlette(routes=create_jsonrpc_routes(DefaultRequestHandler(executor, InMemoryTaskStore(), card), "/"))
    execute, ended = executor.execute, asyncio.Semaphore(0)

    async def execute_and_tell(*args):
        try:
            await execute(*args)
        finally:
            ended.release()

    executor.execute = execute_and_tell
    checker = vitni.a2a.Checker(vitni.Verifier("keys.json"), "agent", journal="seen.jsonl")
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        client = await create_client(card, ClientConfig(streaming=streaming, httpx_client=http))

        async def ask(text, **members):
            request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER, **members))
            answers = [answer async for answer in checker.send(client, "greet", request)]
            # The agent may go on after its last answer, and then journals what that cost.
            await asyncio.wait_for(ended.acquire(), 300)
            return answers

        yield ask


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("way", ["message", "whole", "unended", "chunks"])
async def test_each_way_of_answering_is_signed_and_joins_the_callers_tree(way, streaming):
    async with asking(vitni.a2a.sign(Agent(), new_performer("agent"), "greet"), streaming) as ask:
        [answer] = await vitni.receipted(new_performer("caller"))(ask)(way)
    assert answer.parts == [Part(text="a"), Part(raw=b"b")][: 2 if way == "chunks" else 1]
    assert [it.receipt_id for it in journalled("seen")] == [answer.verified.receipt_id]
    report = audit_all()
    assert (report.valid, len(report.trees), report.totals.usd_micros) == (True, 1, 40)
    assert report.totals.tokens == (2 if way == "chunks" else 0)


async def test_a_task_goes_on_after_a_signed_question():
    async with asking(vitni.a2a.sign(Agent(), new_performer("agent"), "greet")) as ask:
        [question] = await ask("ask")
        [answer] = await ask("whole", task_id=question.task_id)
    assert (question.verified.status, answer.verified.status, answer.artifact_id) == ("PARTIAL", "OK", "1")


async def test_a_failure_is_journalled_with_its_cost():
    async with asking(vitni.a2a.sign(Agent(), new_performer("agent"), "greet"), streaming=False) as ask:
        with pytest.raises(A2AError):
            await ask("raise")
    assert [(it.status, it.cost.usd_micros) for it in journalled("agent")] == [("FAILED", 40)]


async def test_an_unsigned_answer_is_rejected():
    new_performer("agent")
    async with asking(Agent()) as ask:
        with pytest.raises(vitni.Rejected, match="missing_receipt"):
            await ask("unsigned")


async def test_a_receipt_that_the_checker_cannot_journal_is_logged(monkeypatch, caplog):
    class FullDisk:
        def __init__(self, path):
            pass

        def append_lines(self, lines):
            raise OSError("the disk is full")

    monkeypatch.setattr(vitni._native, "Journal", FullDisk)
    async with asking(vitni.a2a.sign(Agent(), new_performer("agent"), "greet"), streaming=False) as ask:
        with pytest.raises(OSError, match="disk is full"):
            await ask("message")
    assert Path("agent.jsonl").read_text().strip() in caplog.text

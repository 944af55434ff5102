"""An agent on the official Python SDK, in A2A 1.0 and 0.3. See library/a2a/sdks.rs."""

import asyncio
import json
import logging
import sys

import httpx
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Message, Part, Role
from google.protobuf.json_format import MessageToDict, ParseDict
from starlette.applications import Starlette

PARTS = [
    Part(text="A report", media_type="text/plain"),
    ParseDict({"data": {"rows": [1, 2.5]}}, Part()),
    Part(raw=b"\xfb\xff", filename="a.bin", media_type="application/octet-stream"),
    Part(url="urn:a"),
]


def say(**line):
    print(json.dumps(line), flush=True)


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        def sign(parts):
            say(sign=[MessageToDict(context.message), {"parts": [MessageToDict(it) for it in parts]}])
            return json.loads(sys.stdin.readline())

        def signed_message():
            return Message(message_id="reply", role=Role.ROLE_AGENT, parts=PARTS, metadata=sign(PARTS))

        way = context.get_user_input()
        if way == "message":
            await event_queue.enqueue_event(signed_message())
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work(updater.new_agent_message([Part(text="Working")]))
        if way == "chunks":
            await updater.add_artifact(PARTS[:1], way)
            await updater.add_artifact(PARTS[1:], way, metadata=sign(PARTS), append=True, last_chunk=True)
        else:
            await updater.add_artifact(PARTS, way, name="Report", metadata=sign(PARTS))
        await (updater.requires_input(signed_message()) if way == "ask" else updater.complete())

    async def cancel(self, context, event_queue):
        pass


async def main():
    logging.disable(logging.WARNING)  # The card below has only what the handler reads.
    card = AgentCard(name="agent", capabilities=AgentCapabilities(streaming=True))
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)
    app = Starlette(routes=create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True))
    transport, headers = httpx.ASGITransport(app), {"A2A-Version": sys.argv[1]}
    async with httpx.AsyncClient(transport=transport, base_url="http://agent", headers=headers) as client:
        while request := sys.stdin.readline():
            body = (await client.post("/", json=json.loads(request))).text
            events = [line[5:] for line in body.splitlines() if line.startswith("data:")]
            say(events=[json.loads(event) for event in events or [body]])


asyncio.run(main())

"""Signs what an agent answers, between its executor and the SDK's queue of events."""

import copy
import json

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import Event, EventQueue
from a2a.types import AgentCard, Artifact, Message, Task, TaskArtifactUpdateEvent, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict, ParseDict

from .. import _native
from .._arguments import require
from .._call import CURRENT, Call
from .._gateway import logger
from .._keyring import Keyring
from .._performer import Performer

RECEIPT_MEMBER = "dev.vitni/receipt"

_UNDER_WAY = (TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_FAILURES = {
    TaskState.TASK_STATE_FAILED: ("FAILED", "INTERNAL_ERROR"),
    TaskState.TASK_STATE_CANCELED: ("FAILED", "DELIVERY_FAIL"),
    TaskState.TASK_STATE_REJECTED: ("REJECTED", "INVALID_INPUT"),
    TaskState.TASK_STATE_INPUT_REQUIRED: ("PARTIAL", "INVALID_INPUT"),
    TaskState.TASK_STATE_AUTH_REQUIRED: ("PARTIAL", "INVALID_INPUT"),
}


def sign(executor: AgentExecutor, performer: Performer, skill: str) -> AgentExecutor:
    """An executor that does what `executor` does, with a receipt of the method `a2a:SKILL` on each answer."""
    return _Signing(executor, require(performer, Performer), require(skill, str))


def advertise(card: AgentCard, keys: Keyring) -> AgentCard:
    """Adds the agent's public keys to its card, and returns the card."""
    extension = json.loads(require(keys, Keyring)._native.card_extension())
    ParseDict(extension, card.capabilities.extensions.add())
    return card


class _Signing(AgentExecutor):
    def __init__(self, executor: AgentExecutor, performer: Performer, skill: str) -> None:
        self._executor, self._performer, self._skill = executor, performer, skill

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        connection = await self._performer._admit(self._performer._awaiting())
        job = _native.Job(connection, self._skill, MessageToDict(require(context.message, Message)))
        if why := job.ignored_parent():
            logger.warning("ignored the parent that a message names: %s", why)
        queue = _Queue(job, self._performer, event_queue)
        call = Call(job.call(), self._performer)
        token = CURRENT.set(call)
        try:
            await self._executor.execute(context, queue)
            await queue.end_artifacts()
        except BaseException as error:
            queue.fail(TaskState.TASK_STATE_FAILED if isinstance(error, Exception) else TaskState.TASK_STATE_CANCELED)
            raise
        finally:
            CURRENT.reset(token)
            call._has_ended = True
            await queue.record_the_rest()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await self._executor.cancel(context, event_queue)


class _Queue(EventQueue):
    def __init__(self, job: _native.Job, performer: Performer, queue: EventQueue) -> None:
        self._job, self._wait, self._queue = job, performer._awaiting(), queue
        self._last_chunks: dict[str, TaskArtifactUpdateEvent] = {}
        """An empty last chunk for each artifact that has had none, by the artifact's id."""

    async def enqueue_event(self, event: Event) -> None:
        # The executor may use its event again, and a receipt must not come along.
        event = copy.deepcopy(event)
        if isinstance(event, TaskArtifactUpdateEvent):
            await self._sign_chunk(event)
        elif isinstance(event, Message):
            await self._sign(event)
        else:
            self.fail(event.status.state)
            for artifact in event.artifacts if isinstance(event, Task) else ():
                if RECEIPT_MEMBER not in artifact.metadata:
                    await self._sign(artifact)
            await self._sign_status(event.status)
        await self._queue.enqueue_event(event)

    def fail(self, state: TaskState) -> None:
        """Notes the outcome that a state implies, if that is not success."""
        if state in _FAILURES:
            self._job.imply(dict(zip(("status", "reason"), _FAILURES[state], strict=True)))

    async def end_artifacts(self) -> None:
        """Only now is it known that an artifact with no `last_chunk` is whole."""
        for chunk in list(self._last_chunks.values()):
            await self.enqueue_event(chunk)

    async def record_the_rest(self) -> None:
        """Journals what no answer's receipt has: a failure, a late cost, or that there was no answer."""
        if signing := self._job.sign_the_rest():
            await self._wait(signing)

    async def _sign_status(self, status: TaskStatus) -> None:
        if status.state not in _UNDER_WAY:
            await self.end_artifacts()
            if status.HasField("message"):
                await self._sign(status.message)

    async def _sign_chunk(self, event: TaskArtifactUpdateEvent) -> None:
        artifact_id = event.artifact.artifact_id
        if signing := self._job.chunk(MessageToDict(event)):
            self._last_chunks.pop(artifact_id, None)
            event.artifact.metadata.update(dict(await self._wait(signing)))
        else:
            self._last_chunks[artifact_id] = TaskArtifactUpdateEvent(
                task_id=event.task_id,
                context_id=event.context_id,
                artifact=Artifact(artifact_id=artifact_id),
                append=True,
                last_chunk=True,
            )

    async def _sign(self, output: Artifact | Message) -> None:
        output.metadata.update(dict(await self._wait(self._job.sign(MessageToDict(output)))))

"""Verifies what an agent answers."""

from __future__ import annotations

import asyncio
import copy
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from a2a.client import Client, ClientCallContext
from a2a.types import Part, SendMessageRequest
from google.protobuf.json_format import MessageToDict, ParseDict

from .. import _native
from .._arguments import require
from .._call import CURRENT
from .._gateway import logger
from .._journal import Journal
from .._verdict import Verified, rejection, verified
from .._verifier import Verifier

if TYPE_CHECKING:
    from _typeshed import StrPath


@dataclass(frozen=True)
class Answer:
    """An artifact or a message whose receipt verifies. The receipt covers the `parts`, and neither of the ids."""

    verified: Verified
    parts: list[Part]
    artifact_id: str | None
    task_id: str | None


class Checker:
    """Verifies the answers of the agent `performer_id`, and remembers their receipts so as to catch a replay."""

    def __init__(
        self,
        verifier: Verifier,
        performer_id: str,
        *,
        journal: StrPath | None = None,
        max_age_ms: int | None = None,
        require_log: bool = False,
    ) -> None:
        rules = {"performer_id": performer_id, "max_age_ms": max_age_ms, "require_log": require_log}
        self._native = _native.Checker(require(verifier, Verifier)._native, rules)
        self._journal = None if journal is None else Journal(journal)

    async def send(
        self, client: Client, skill: str, request: SendMessageRequest, *, context: ClientCallContext | None = None
    ) -> AsyncIterator[Answer]:
        """Sends a message as a child of any current call, and yields each answer once it is whole and verified.

        Read to the end: `Rejected` is also raised there, if the agent left something unsigned or did not answer.
        """
        request, caller = copy.deepcopy(request), CURRENT.get()
        if caller:
            request.message.metadata.update(await caller._as_parent())
        sent = self._native.sent(skill, MessageToDict(request.message))
        async for response in client.send_message(request, context=context):
            event = MessageToDict(response)
            for verdict, parts, artifact_id, lines in self._native.event(sent, event):
                receipt = verified(verdict)
                if self._journal:
                    await asyncio.to_thread(_record, self._journal, lines)
                if caller:
                    caller.add_child(receipt.receipt_id)
                yield Answer(receipt, [ParseDict(it, Part()) for it in json.loads(parts)], artifact_id, _task_id(event))
        if verdict_at_end := sent.finish():
            raise rejection(verdict_at_end)


def _record(journal: Journal, lines: list[str]) -> None:
    try:
        journal._native.get().append_lines(lines)
    except OSError:
        # The checker would take the same receipt for a replay, so this is the only copy.
        logger.error("these receipts could not be recorded: %s", " ".join(lines))
        raise


def _task_id(event: dict[str, Any]) -> str | None:
    [(kind, members)] = event.items()
    task_id: str | None = members.get("id" if kind == "task" else "taskId")
    return task_id

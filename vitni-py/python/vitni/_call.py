"""The call that the running code is carrying out."""

from __future__ import annotations

import json
import os
from contextvars import ContextVar
from typing import Any

from . import _native
from ._arguments import require
from ._gateway import Wait, logger, run_now
from ._performer import Performer

PARENT_MEMBER = "dev.vitni/parent"


class Call:
    """An MCP call, an A2A request or a `receipted` function's run, which takes what only its own code knows."""

    def __init__(self, native: _native.Call, performer: Performer) -> None:
        self._native, self._performer = native, performer
        self._has_ended = False

    def add_tokens(self, tokens: int) -> Call:
        """Adds to the model tokens that the call cost."""
        return self._report(tokens=require(tokens, int))

    def add_usd_micros(self, usd_micros: int) -> Call:
        """Adds to the money that the call cost, in millionths of a US dollar."""
        return self._report(usd_micros=require(usd_micros, int))

    def set_rail_ref(self, reference: str) -> Call:
        """Names the payment for the call."""
        return self._report(rail_ref=require(reference, str))

    def set_requester(self, requester_id: str) -> Call:
        """Says who asked."""
        return self._report(requester_id=require(requester_id, str))

    def set_status(self, status: str, reason: str | None = None) -> Call:
        """Says how the call ended, in place of what its result or exception implies."""
        return self._report(status=require(status, str), reason=reason)

    def parent(self) -> dict[str, str]:
        """What a call that is delegated by hand names as its parent. The first time, this signs a started receipt."""
        return dict(json.loads(run_now(self._start(self._performer._blocking()))))

    def add_child(self, receipt_id: str) -> Call:
        """Lists the receipt of a call that was delegated by hand, so that an audit can tell if it is lost."""
        return self._report(children=[receipt_id])

    def _report(self, **keywords: object) -> Call:
        self._native.report(keywords)
        if self._has_ended:
            logger.warning("%s has ended, so its receipt lacks this: %r", self._native.method, keywords)
        return self

    async def _start(self, wait: Wait) -> str:
        return await wait(self._native.start())

    async def _as_parent(self) -> dict[str, Any]:
        """The member for a request's `_meta` or `metadata`."""
        return {PARENT_MEMBER: json.loads(await self._start(self._performer._awaiting()))}

    def __repr__(self) -> str:
        return f"<Call of {self._native.method!r} by {self._performer.id!r}>"


CURRENT: ContextVar[Call | None] = ContextVar("vitni.current_call", default=None)


def current_call() -> Call:
    """The innermost call that is being signed. Outside any, this raises `LookupError`."""
    call = CURRENT.get()
    if call is None:
        raise LookupError("there is no current call outside a signed server's tool or a @receipted function")
    return call


if hasattr(os, "register_at_fork"):
    # The parent process signs the receipt of a call that was open during a fork.
    os.register_at_fork(after_in_child=lambda: CURRENT.set(None))

"""Receipts for plain functions."""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar, cast, overload

from . import _native
from ._call import CURRENT, Call
from ._gateway import Wait, run_now
from ._performer import Performer

F = TypeVar("F", bound=Callable[..., Any])


@overload
def receipted(function: F, /) -> F: ...
@overload
def receipted(
    performer: Performer | None = None, /, *, name: str | None = None, ignore: Collection[str] = ()
) -> Callable[[F], F]: ...
def receipted(first: Any = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
    """Gives a function, sync or async, a receipt for each call, whose method is `local:NAME`.

    The receipt goes to the performer's journal, as a child of any current call. With no performer, the current call's
    signs. The inputs are the arguments by name, without `self`, `cls` and those that `ignore` names.
    """
    if callable(first):
        return _wrap(first, None, name, ignore)
    if first is not None and not (isinstance(first, Performer) and first._has_journal):
        raise TypeError("receipted takes a Performer that has a journal, since the receipts go nowhere else")
    return lambda function: _wrap(function, first, name, ignore)


def _wrap(function: F, performer: Performer | None, name: str | None, ignore: Collection[str]) -> F:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("a generator returns before it has done its work, so a receipt could not cover that")
    signature, method = inspect.signature(function), name or function.__name__
    if unknown := set(ignore) - set(signature.parameters):
        raise ValueError(f"ignore names {sorted(unknown)}, and {method} has no such parameter")
    left_out = {"self", "cls", *ignore}

    def new_run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Run:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return _Run(performer, method, {key: value for key, value in bound.arguments.items() if key not in left_out})

    @functools.wraps(function)
    def run_blocking(*args: Any, **kwargs: Any) -> Any:
        run = new_run(args, kwargs)
        run_now(run.begin(Performer._blocking))
        try:
            with run:
                run.result = function(*args, **kwargs)
        finally:
            if not inspect.iscoroutine(run.result):
                run_now(run.end(Performer._blocking))
        # An async function under a plain decorator has done none of its work yet.
        return run.awaited(lambda: run.result) if inspect.iscoroutine(run.result) else run.result

    @functools.wraps(function)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        run = new_run(args, kwargs)
        await run.begin(Performer._awaiting)
        return await run.awaited(lambda: function(*args, **kwargs))

    return cast("F", run_async if inspect.iscoroutinefunction(function) else run_blocking)


class _Run:
    """One call of a function. Inside `with`, it is the current call, and notes any exception.

    `waiting` gives a performer's way to wait, which is blocking or async.
    """

    def __init__(self, performer: Performer | None, name: str, inputs: dict[str, Any]) -> None:
        self.caller = CURRENT.get()
        performer = performer or (self.caller._performer if self.caller else None)
        if performer is None:
            raise LookupError(f"there is no current call whose performer could sign for {name}; give @receipted one")
        self.performer, self.name, self.inputs = performer, name, inputs
        self.result: Any = None
        self.status: dict[str, str] = {}

    async def begin(self, waiting: Callable[[Performer], Wait]) -> None:
        connection = await self.performer._admit(waiting(self.performer))
        parent = await self.caller._start(waiting(self.caller._performer)) if self.caller else None
        try:
            self.call = Call(_native.Call(connection, self.name, self.inputs, parent), self.performer)
        except TypeError as error:
            raise TypeError(f"{error}; name that argument of {self.name} in @receipted(ignore=[…])") from None

    async def awaited(self, work: Callable[[], Awaitable[object]]) -> Any:
        try:
            with self:
                self.result = await work()
            return self.result
        finally:
            await self.end(Performer._awaiting)

    def __enter__(self) -> None:
        self.token = CURRENT.set(self.call)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        CURRENT.reset(self.token)
        if error is None:
            return
        if isinstance(error, TimeoutError | asyncio.TimeoutError):
            self.status = {"status": "FAILED", "reason": "TIMEOUT"}
        else:
            # What is no `Exception` stopped the function from outside, as a cancellation does.
            reason = "INTERNAL_ERROR" if isinstance(error, Exception) else "DELIVERY_FAIL"
            self.status = {"status": "FAILED", "reason": reason}
        self.result = {"error": type(error).__name__, "message": str(error)}

    async def end(self, waiting: Callable[[Performer], Wait]) -> None:
        wait = waiting(self.performer)
        try:
            ending = self.call._native.end(self.result, self.status)
        except Exception:  # noqa: BLE001
            # The function has run, so a result that has no form in JSON must not cost it its receipt.
            ending = self.call._native.end(ascii(self.result), self.status)
        self.call._has_ended = True
        receipt_id = await wait(ending)
        if self.caller and receipt_id:
            self.caller.add_child(receipt_id)

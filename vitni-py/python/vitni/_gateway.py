"""Opens a gateway in each process, waits for it, and closes it at exit.

A gateway is the Rust value that signs or verifies messages and sees each receipt onto the disk.
"""

from __future__ import annotations

import asyncio
import atexit
import logging
import os
import weakref
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from . import _native
from ._process import PerProcess

if TYPE_CHECKING:
    from _typeshed import StrPath

T = TypeVar("T")

logger = logging.getLogger("vitni")


class Wait(Protocol):
    """A way to wait, so that one coroutine serves both blocking and async callers."""

    def __call__(self, pending: _native.Pending[T], /) -> Awaitable[T]: ...


class Gateway:
    def __init__(
        self, make: Callable[[_native.Outlets], _native.Gateway], journal: StrPath | None, keep: StrPath | None
    ) -> None:
        outlets = (_absolute(journal), _absolute(keep), logger.warning)
        self._native = PerProcess(lambda: make(outlets))
        _open_gateways.add(self)

    def get(self) -> _native.Gateway:
        return self._native.get()


def _absolute(path: StrPath | None) -> str | None:
    return None if path is None else os.path.abspath(path)


_open_gateways: weakref.WeakSet[Gateway] = weakref.WeakSet()


@atexit.register
def _close_gateways() -> None:
    """A gateway also closes when it is dropped, but at exit that is too late to call a signer or to log."""
    for gateway in filter(None, [it._native.made() for it in _open_gateways]):
        for receipt in gateway.close().wait():
            logger.error("this receipt could not be recorded: %s", receipt)
    _native.stop_callbacks()


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


async def without_blocking(pending: _native.Pending[T]) -> T:
    """Waits on asyncio's loop. Under any other, such as trio's, this blocks."""
    result = pending.poll()
    if result is None:
        loop, news = running_loop(), asyncio.Event()
        if loop is None:
            return pending.wait()
        while (result := pending.poll(lambda: loop.call_soon_threadsafe(news.set))) is None:
            await news.wait()
            news.clear()
    return result[0]


async def blocking(pending: _native.Pending[T]) -> T:
    return pending.wait()


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that waits only with `blocking`, and so never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast("T", end.value)
    raise RuntimeError("a blocking call tried to suspend")

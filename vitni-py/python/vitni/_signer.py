"""Calls the function that signs for a key that is elsewhere."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable

from ._arguments import require
from ._gateway import running_loop

Sign = Callable[[bytes], bytes | Awaitable[bytes]]


class Signer:
    """A gateway calls its signer on a thread of its own, and an async client belongs to the loop that uses it."""

    def __init__(self, sign: Sign | None) -> None:
        self._sign = sign
        self._loops: dict[int, asyncio.AbstractEventLoop | None] = {}
        """By process, since a forked child's copy of a loop says that it runs, and does not."""

    def use_this_loop(self) -> None:
        if self._sign:
            self._loops[os.getpid()] = running_loop()

    def avoid_this_loop(self) -> None:
        """For a caller that is about to block its own thread, and so any loop on it."""
        if self._sign and self._loops.get(os.getpid()) is running_loop():
            self._loops[os.getpid()] = None

    async def sign(self, message: bytes) -> bytes:
        return await _awaited(self._ask(message))

    def __call__(self, message: bytes) -> bytes:
        signature, loop = self._ask(message), self._loops.get(os.getpid())
        if not inspect.isawaitable(signature):
            return require(signature, bytes)
        if loop and loop.is_running():
            return asyncio.run_coroutine_threadsafe(_awaited(signature), loop).result()
        if running_loop():
            raise TypeError("the signer is async, so inside an event loop use sign_async")
        return asyncio.run(_awaited(signature))

    def _ask(self, message: bytes) -> bytes | Awaitable[bytes]:
        assert self._sign, "a gateway with a key of its own asks for no signature"
        return self._sign(message)


async def _awaited(signature: bytes | Awaitable[bytes]) -> bytes:
    return require(await signature if inspect.isawaitable(signature) else signature, bytes)

"""Gives each process its own copy of what a fork must not share."""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that is made again in a forked child.

    A gateway's thread is not there after a fork, and its copy would repeat the parent's nonces. The copy of an open
    journal would share the parent's lock, which then would keep neither of them out.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values = {os.getpid(): make()}

    def get(self) -> T:
        process = os.getpid()
        if process not in self._values:
            self._values.setdefault(process, self._make())
        return self._values[process]

    def made(self) -> T | None:
        """This process's value, if it has needed one."""
        return self._values.get(os.getpid())

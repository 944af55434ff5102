"""An append-only file of receipts."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from . import _native
from ._process import PerProcess

if TYPE_CHECKING:
    from _typeshed import StrPath


class Journal:
    """A file of receipts, one a line, that threads and processes can append to at once. It is also a path."""

    def __init__(self, path: StrPath) -> None:
        self._path = os.path.abspath(path)
        self._native = PerProcess(partial(_native.Journal, self._path))

    def append(self, *receipts: str) -> None:
        """Appends signed receipts together, and returns when they are on disk."""
        self._native.get().append(receipts)

    def __fspath__(self) -> str:
        return self._path

    def __reduce__(self) -> tuple[type[Journal], tuple[str]]:
        return Journal, (self._path,)

    def __repr__(self) -> str:
        return f"Journal({self._path!r})"

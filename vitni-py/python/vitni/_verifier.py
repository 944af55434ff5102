"""Full verification, and audits."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._arguments import require
from ._gateway import logger
from ._keyring import Keyring
from ._report import Report
from ._verdict import Rejected, Verified, outcomes, verified

if TYPE_CHECKING:
    from _typeshed import StrPath
    from typing_extensions import Unpack

    Source = StrPath | bytes | Iterable[str]


class Expected(TypedDict, total=False):
    """What a receipt has to say. What is left out is not compared, and `None` does not leave anything out."""

    method: str
    performer_id: str
    inputs: object
    outputs: object
    token: str
    status: str
    max_age_ms: int
    proofs: Sequence[str]
    require_log: bool


class Verifier:
    """Verifies receipts against a keyring. Threads can share a verifier, and it pickles.

    `trust` is a trust file's path or bytes. It names the logs whose proofs count, and `witnesses` says how many of its
    witnesses have to have cosigned.
    """

    def __init__(
        self,
        keys: Keyring | StrPath | bytes | dict[str, Any],
        trust: StrPath | bytes | None = None,
        witnesses: int = 0,
    ) -> None:
        keyring = keys._native if isinstance(keys, Keyring) else _native.Keyring(keys)
        self._native = _native.Verifier(keyring, trust, witnesses)
        self._witnesses = witnesses
        for warning in self._native.warnings:
            logger.warning("in the trust file, %s", warning)

    def verify(self, signed: str, /, **expected: Unpack[Expected]) -> Verified:
        """Returns the receipt if it is genuine and has all that is expected, and otherwise raises `Rejected`."""
        return verified(self._native.verify(signed, expected))

    def verify_attached(self, output: object, /, **expected: Unpack[Expected]) -> Verified:
        """Verifies the receipt inside an MCP result, an A2A artifact or a local output, against that output."""
        return verified(self._native.verify_attached(output, expected))

    def verify_all(self, receipts: Iterable[str], /, **expected: Unpack[Expected]) -> list[Verified | Rejected]:
        """An outcome for each receipt, in order. A rejection is returned, not raised, and is false."""
        return outcomes(self._native.verify_all(_listed(receipts), expected))

    def verify_in(self, source: Source, /, **expected: Unpack[Expected]) -> list[Verified | Rejected]:
        """Like `verify_all`, for the receipts in a file, in a file's bytes, or in some of its lines."""
        return outcomes(_native.verify_in(self._native, *_named(source, 1), expected))

    def verify_chain(self, receipts: Iterable[str], /, **expected: Unpack[Expected]) -> list[Verified]:
        """Verifies a path from leaf to root, or raises `Rejected`. What is expected applies to the leaf alone."""
        path, fault = self._native.verify_chain(_listed(receipts), expected)
        if fault:
            raise Rejected(*fault)
        return [Verified(verdict) for verdict in path]

    def audit(
        self,
        *sources: Source,
        start: str | date | None = None,
        end: str | date | None = None,
        where: Mapping[str, str | Sequence[str]] | None = None,
        by: str | Sequence[str] | None = None,
        zone: tzinfo | None = None,
        share: bool = False,
        complete: bool = False,
        require_log: bool = False,
    ) -> Report:
        """Rebuilds the trees of receipts, finds what is wrong or missing, and adds up the costs.

        `start`, `end` and `where` select the receipts to total, and `by` groups them. `end` is not included.
        """
        query = {"from": start, "to": end, "where": where, "by": by, "share": share, "complete": complete}
        query = {name: value for name, value in query.items() if value is not None}
        named = [_named(source, number) for number, source in enumerate(sources, 1)]
        offsets = None if zone is None else (str(datetime.now(zone).tzinfo), partial(_offset, zone))
        return Report(json.loads(_native.audit(self._native, named, query, offsets, {"require_log": require_log})))

    def __reduce__(self) -> tuple[type[Verifier], tuple[bytes, bytes | None, int]]:
        return Verifier, (self._native.keyring().to_json().encode(), self._native.trust, self._witnesses)


def _listed(receipts: Iterable[str]) -> list[str]:
    if isinstance(receipts, str):
        raise TypeError("expected a list of receipts, not one str")
    return list(receipts)


def _named(source: Source, number: int) -> tuple[str, _native.Source]:
    """What findings call a source, and its path, its bytes or its lines."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source), os.fspath(source)
    return f"source {number}", source if isinstance(source, bytes) else [require(line, str) for line in source]


def _offset(zone: tzinfo, unix_seconds: int) -> int:
    offset = datetime.fromtimestamp(unix_seconds, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0

"""What verifying gives: a verified receipt, or a rejection."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from . import _native


@dataclass(frozen=True)
class Cost:
    """What an action cost, by its performer's own account. Money is in millionths of a US dollar."""

    tokens: int = 0
    usd_micros: int = 0
    wall_ms: int = 0
    rail_ref: str | None = None

    @property
    def usd(self) -> Decimal:
        """The money in dollars, exactly."""
        return Decimal(f"{Decimal(self.usd_micros)}e-6")


def cost_in(members: dict[str, Any]) -> Cost:
    # An amount may have more digits than `int` reads from a string.
    tokens, usd_micros, wall_ms = (int(Decimal(members[name])) for name in ("tokens", "usd_micros", "wall_ms"))
    return Cost(tokens, usd_micros, wall_ms, members.get("rail_ref"))


class Rejected(Exception):
    """A receipt is not genuine, or is not the one that was expected."""

    valid: Literal[False] = False
    _is_listed = False

    def __init__(self, reason: str, detail: str, receipt_id: str | None = None) -> None:
        super().__init__(reason, detail, receipt_id)
        self.reason = reason
        """A stable word, such as `bad_signature` or `outputs_mismatch`."""
        self.detail = detail
        """The particulars, for a person."""
        self.receipt_id = receipt_id

    def __bool__(self) -> bool:
        """A rejection in a list of outcomes is false, so that `all` passes no forgery.

        One that is raised stays true, since `concurrent.futures` would swallow a false exception.
        """
        return not self._is_listed or self.__traceback__ is not None

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


class Verified:
    """A genuine receipt, which only a `Verifier` makes. The receipt may record a failure, so look at its `status`."""

    valid: Literal[True] = True

    def __init__(self, verdict: _native.Verdict) -> None:
        self._native = verdict

    @cached_property
    def verdict(self) -> dict[str, Any]:
        """What was checked, as in a line of `vitni-verify check --format json`."""
        return dict(json.loads(self._native.verdict()))

    @cached_property
    def receipt(self) -> dict[str, Any]:
        """The receipt's members, under the protocol's names."""
        return dict(json.loads(self._native.receipt()))

    @property
    def receipt_id(self) -> str:
        return str(self.verdict["receipt_id"])

    @property
    def performer_id(self) -> str:
        return str(self.verdict["performer_id"])

    @property
    def method(self) -> str:
        return str(self.verdict["method"])

    @property
    def status(self) -> str:
        """`OK`, `PARTIAL`, `FAILED` or `REJECTED`; or `started`, for a receipt that has no outcome."""
        return str(self.verdict["status"])

    @property
    def cost(self) -> Cost:
        return cost_in(self.verdict["cost"])

    @property
    def ts(self) -> datetime:
        """When the action ended, by the performer's own clock."""
        return datetime.fromisoformat(self.verdict["ts"].replace("Z", "+00:00"))

    def __getstate__(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "receipt": self.receipt}

    def __repr__(self) -> str:
        return f"<Verified {self.method!r} by {self.performer_id!r}, {self.status}, {self.receipt_id}>"


def rejection(verdict: _native.Verdict) -> Rejected:
    members = json.loads(verdict.verdict())
    return Rejected(members["reason"], members["detail"], members.get("receipt_id"))


def outcomes(verdicts: list[_native.Verdict]) -> list[Verified | Rejected]:
    return [Verified(verdict) if verdict.valid else _listed(rejection(verdict)) for verdict in verdicts]


def _listed(rejected: Rejected) -> Rejected:
    rejected._is_listed = True
    return rejected


def verified(verdict: _native.Verdict) -> Verified:
    if not verdict.valid:
        raise rejection(verdict)
    return Verified(verdict)

"""What an audit gives."""

from dataclasses import dataclass
from typing import Any

from ._verdict import Cost, cost_in

_GROUP_TOTALS = ("receipts", "failed", "tokens", "usd_micros", "wall_ms")


@dataclass(frozen=True)
class Finding:
    """Something that is wrong or worth a look, and the file and line where it is."""

    reason: str
    source: str | None
    detail: str
    receipt_id: str | None


@dataclass(frozen=True)
class Group:
    """The counted receipts that have the same values in the fields that `by` named."""

    values: dict[str, str | None]
    receipts: int
    failed: int
    totals: Cost


class Report:
    """An audit's outcome. Only a selected receipt whose whole path to a root verifies is counted."""

    def __init__(self, members: dict[str, Any]) -> None:
        self.json = members
        """The whole report, as `vitni-verify audit --format json` prints it."""
        self.valid: bool = members["valid"]
        """Whether a receipt is counted, and there is no finding."""
        self.receipts: int = members["receipts"]
        self.left_out: int = members["left_out"]
        self.totals = cost_in(members["totals"])
        self.findings = [_finding(finding) for finding in members["findings"]]
        self.notes = [_finding(note) for note in members["notes"]]
        self.groups = [_group(group) for group in members.get("groups", ())]
        self.trees: dict[str, Cost] = {tree["root"]: cost_in(tree["totals"]) for tree in members["trees"]}
        """The totals of each tree, by the id of its root."""

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        verdict = "valid" if self.valid else "not valid"
        return f"<Report {verdict}: {self.receipts} counted, {len(self.findings)} findings, ${self.totals.usd}>"


def _finding(members: dict[str, Any]) -> Finding:
    return Finding(members["reason"], members.get("source"), members["detail"], members.get("receipt_id"))


def _group(members: dict[str, Any]) -> Group:
    values = {name: value for name, value in members.items() if name not in _GROUP_TOTALS}
    return Group(values, members["receipts"], members["failed"], cost_in(members))

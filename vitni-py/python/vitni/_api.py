"""Gathers the package's public names."""

from . import protocol
from ._call import Call, current_call
from ._journal import Journal
from ._keyring import Keyring
from ._native import VERSION as __version__
from ._native import canonical, hash_of
from ._performer import Performer
from ._receipted import receipted
from ._report import Finding, Group, Report
from ._verdict import Cost, Rejected, Verified
from ._verifier import Verifier

__all__ = [
    "Call",
    "Cost",
    "Finding",
    "Group",
    "Journal",
    "Keyring",
    "Performer",
    "Rejected",
    "Report",
    "Verified",
    "Verifier",
    "__version__",
    "canonical",
    "current_call",
    "hash_of",
    "protocol",
    "receipted",
]

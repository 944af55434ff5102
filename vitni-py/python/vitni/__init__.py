"""Sign and verify vitni receipts: signed records of a tool call's request, result and cost.

A receipt proves what its performer said, never that the result was right. `vitni.mcp` and `vitni.a2a` add receipts to
those protocols, and `vitni.protocol` has the commands that every implementation has.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *
else:
    # Importing asyncio and the rest would more than double the time that `python -m vitni` takes.
    def __getattr__(name: str) -> object:
        if name in ("_native", "protocol"):
            return import_module(f".{name}", __name__)
        api = import_module("._api", __name__)
        globals().update({public: getattr(api, public) for public in api.__all__}, __all__=api.__all__)
        if name not in globals():
            raise AttributeError(f"module 'vitni' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted(import_module("._api", __name__).__all__)

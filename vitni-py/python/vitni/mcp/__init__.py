"""Receipts for the Model Context Protocol, for the official `mcp` package and for `fastmcp`, on any transport."""

from ._client import verify
from ._server import sign

REJECTED_CODE = -31001
"""The code of the `MCPError` that takes the place of a rejected result. The error's `data["reason"]` says why."""

__all__ = ["REJECTED_CODE", "sign", "verify"]

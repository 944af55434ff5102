"""Turns the SDK's messages into the text that they are on the wire, and back."""

from typing import Any

from mcp.shared.exceptions import MCPError
from mcp_types import ErrorData
from pydantic_core import from_json, to_json


def encode(**members: object) -> bytes:
    """Writes a message with the SDK's own serializer."""
    return to_json({"jsonrpc": "2.0", **members}, inf_nan_mode="null")


def result_in(reply: bytes | str) -> dict[str, Any]:
    """The result in a reply. An error is raised."""
    members = from_json(reply)
    if "error" in members:
        raise error_in(reply)
    result: dict[str, Any] = members["result"]
    return result


def error_in(reply: bytes | str) -> MCPError:
    return MCPError.from_error_data(ErrorData.model_validate(from_json(reply)["error"]))

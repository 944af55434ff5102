"""What Python's other types stand for in JSON. The compiled module imports this when it first meets one."""

import base64
import dataclasses
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID


def plain(value: Any) -> object:
    """A value that is a step nearer to JSON's own types."""
    kind = type(value)
    if hasattr(kind, "model_dump"):
        # The MCP SDK fills in defaults when it parses a message, and a receipt covers only what was sent.
        is_message = kind.__module__.startswith("mcp_types")
        return value.model_dump(mode="json", by_alias=True, exclude_unset=is_message)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    raise TypeError(f"a value of the type {kind.__name__} has no form in JSON")

"""Checks arguments that the compiled module never sees as they were given."""

from typing import TypeVar

T = TypeVar("T")


def require(value: object, kind: type[T]) -> T:
    """The error names only the value's type, since the value may be a key that was given by mistake."""
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value

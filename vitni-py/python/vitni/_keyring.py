"""The public keys that a verifier trusts."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import require
from ._performer import Performer

if TYPE_CHECKING:
    from _typeshed import StrPath


class Keyring:
    """Public keys, by performer and key id. `source` is a keyring file's path, its bytes, or its JSON as a dict."""

    def __init__(self, source: StrPath | bytes | dict[str, Any] = b"{}") -> None:
        self._native = _native.Keyring(source)

    def trust(self, performer: Performer) -> Keyring:
        """Adds a performer's public key, and returns this keyring."""
        self._native.trust(require(performer, Performer)._native)
        return self

    def add(self, performer_id: str, kid: str, public_key: object) -> Keyring:
        """Adds a key that is a JWK, PEM or DER, or is in a file at a `Path`, and returns this keyring."""
        self._native.add(performer_id, kid, public_key)
        return self

    def to_dict(self) -> dict[str, Any]:
        """The keyring as its file has it."""
        return dict(json.loads(self._native.to_json()))

    def __reduce__(self) -> tuple[type[Keyring], tuple[bytes]]:
        return Keyring, (self._native.to_json().encode(),)

    def __repr__(self) -> str:
        return f"<Keyring of {list(self.to_dict())}>"

"""The commands that every implementation of the protocol has, as functions on dicts.

Each takes what its command reads, and returns what its command prints, which may be `{"error": CODE}`. They run only
the protocol's own steps. `vitni.Verifier` also checks the schema, the content and the keys' dates.
"""

import functools
import json
from typing import Any

from . import _native

COMMANDS = (
    "jcs",
    "hashstring",
    "digest",
    "receipt-id",
    "cost-canon",
    "sse-outputs-hash",
    "a2a-artifact-hash",
    "verify",
    "verify-batch",
    "verify-chain",
    "sign",
    "keygen",
    "profiles",
)

Object = dict[str, Any]

# `verify` has only a few different answers.
_read_verdict = functools.cache(json.loads)


def _run(command: str, request: Object) -> Object:
    answer: Object = json.loads(_native.answer(command, request))
    return answer


def verify(signed_receipt: object, keys: object = None, policy: object = None) -> Object:
    """`{"reason": …, "valid": …}`, or `{"error": "invalid_input"}` for an argument of the wrong type. It never raises."""
    try:
        line = _native.answer("verify", {"signed_receipt": signed_receipt, "keys": keys, "policy": policy})
    except (TypeError, ValueError):
        return {"error": "invalid_input"}
    return dict(_read_verdict(line))


def jcs(request: Object) -> Object:
    """The canonical form of `value`."""
    return _run("jcs", request)


def hashstring(request: Object) -> Object:
    """The hash string for `digest_hex`."""
    return _run("hashstring", request)


def digest(request: Object) -> Object:
    """The hash string of `bytes_b64`."""
    return _run("digest", request)


def receipt_id(request: Object) -> Object:
    """The id of `receipt`."""
    return _run("receipt-id", request)


def cost_canon(request: Object) -> Object:
    """The canonical form of `cost`."""
    return _run("cost-canon", request)


def sse_outputs_hash(request: Object) -> Object:
    """The hash of the event stream in `raw_b64`."""
    return _run("sse-outputs-hash", request)


def a2a_artifact_hash(request: Object) -> Object:
    """The hash of `artifact`."""
    return _run("a2a-artifact-hash", request)


def verify_batch(request: Object) -> Object:
    """A verdict for each of `questions`."""
    return _run("verify-batch", request)


def verify_chain(request: Object) -> Object:
    """The verdict on `receipts`, a path from leaf to root."""
    return _run("verify-chain", request)


def sign(request: Object) -> Object:
    """Signs `receipt` with `private_key_b64`, under `kid`."""
    return _run("sign", request)


def keygen(request: Object | None = None) -> Object:
    """A new Ed25519 key, or the one for `seed_b64`. The answer holds the private key."""
    return _run("keygen", {} if request is None else request)


def profiles() -> list[str]:
    """The features that this implementation has."""
    features: list[str] = json.loads(_native.answer("profiles", {}))
    return features

"""Times the wheel beside `cryptography` with `rfc8785`, and prints a table. `scripts/bench python` runs it."""

import asyncio
import base64
import hashlib
import json
import os
import platform
import statistics
import sys
import time
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from mcp import Client
from mcp.server import MCPServer

import vitni
import vitni.mcp

# A smaller number on the command line only shows that the benchmark runs.
COUNT = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000
ROUNDS = 7
RESULT = {"content": [{"type": "text", "text": "It will be sunny in Lisbon."}], "isError": False}


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def peer_hash(value: Any) -> str:
    return "u" + encode(b"\x12\x20" + hashlib.sha256(rfc8785.dumps(value)).digest())


def peer_verify(signed: str, keys: dict[tuple[str, str], Ed25519PublicKey]) -> bool:
    """Only the signature and the canonical form. Ours also checks the schema and the key's dates."""
    header, payload, signature = signed.split(".")
    text = decode(payload)
    receipt = json.loads(text)
    key = keys[receipt["performer_id"], json.loads(decode(header))["kid"]]
    key.verify(decode(signature), f"{header}.{payload}".encode())
    return rfc8785.dumps(receipt) == text


def peer_sign(key: Ed25519PrivateKey, header: str, template: dict[str, Any], arguments: Any) -> str:
    fresh = {"nonce": "u" + encode(b"\x12\x20" + os.urandom(32)), "ts": datetime.now(timezone.utc).isoformat()}
    receipt = template | fresh | {"inputs_hash": peer_hash(arguments), "outputs_hash": peer_hash(RESULT)}
    message = f"{header}.{encode(rfc8785.dumps(receipt))}"
    return f"{message}.{encode(key.sign(message.encode()))}"


def race(count: int, *contenders: Callable[[], object]) -> list[float]:
    """Each contender's median processor time for one of `count` items. They take turns, after a round to warm up."""

    def seconds(work: Callable[[], object]) -> float:
        began = time.process_time()
        work()
        return (time.process_time() - began) / count

    rounds = [[seconds(work) for work in contenders] for _ in range(ROUNDS + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def show(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def row(work: str, ours: float, peer: float, target: int) -> None:
    missed = "" if peer / ours >= target else ": **missed**"
    print(f"| {work} | {show(ours)} | Python stack | {show(peer)} | {peer / ours:.2f}× | {target}×{missed} |")


def verifying() -> None:
    performers = [vitni.Performer.generate(f"srv-{number}") for number in range(20)]
    keyring = vitni.Keyring()
    for performer in performers:
        keyring.trust(performer)
    verifier, registry = vitni.Verifier(keyring), keyring.to_dict()
    keys = {
        (it.id, it.kid): Ed25519PublicKey.from_public_bytes(decode(registry[it.id][it.kid]["x"])) for it in performers
    }
    receipts = [performers[n % 20].sign("mcp:forecast", inputs={"day": n}, outputs=RESULT) for n in range(COUNT)]
    assert vitni.protocol.verify(receipts[0], registry)["valid"] and peer_verify(receipts[0], keys)
    assert all(outcome.valid for outcome in verifier.verify_all(receipts * 20))
    one, bare, bulk, peer = race(
        COUNT,
        lambda: list(map(verifier.verify, receipts)),
        lambda: [vitni.protocol.verify(signed, registry) for signed in receipts],
        lambda: verifier.verify_all(receipts),
        lambda: [peer_verify(signed, keys) for signed in receipts],
    )
    row("Python: `verify`, 20 keys", one, peer, 4)
    row("Python: `protocol.verify`, 20 keys", bare, peer, 4)
    row("Python: `verify_all`, 20 keys", bulk, peer, 7)


def signing() -> None:
    performer, key = vitni.Performer.generate("srv"), Ed25519PrivateKey.generate()
    calls = [{"city": "Lisbon", "day": day} for day in range(COUNT)]
    cost = vitni.Cost(usd_micros=150)
    header, payload, _ = performer.sign("mcp:forecast", inputs={}, outputs=RESULT, cost=cost).split(".")
    template = json.loads(decode(payload))
    ours, peer = race(
        COUNT,
        lambda: [performer.sign("mcp:forecast", inputs=call, outputs=RESULT, cost=cost) for call in calls],
        lambda: [peer_sign(key, header, template, call) for call in calls],
    )
    row("Python: signing a small call", ours, peer, 3)


def hashing() -> None:
    rows = [
        {"id": n, "name": f"item {n}", "price": n / 8, "tags": ["a", "b"], "sold": n % 3 == 0} for n in range(13_000)
    ]
    assert vitni.hash_of(rows) == peer_hash(rows)
    ours, peer = race(1, lambda: vitni.hash_of(rows), lambda: peer_hash(rows))
    row("Python: hashing 1 MB of objects", ours, peer, 10)


async def signing_a_server() -> None:
    """The client is in this process and uses the SDK's streams, so that the difference is the signer's time alone."""

    async def forecast(day: int) -> str:
        return "It will be sunny in Lisbon."

    async def seconds(client: Client) -> float:
        began = time.process_time()
        for day in range(100):
            await client.call_tool("forecast", {"day": day})
        return (time.process_time() - began) / 100

    plain, signed = MCPServer("plain"), vitni.mcp.sign(MCPServer("signed"), vitni.Performer.generate("srv"))
    plain.add_tool(forecast)
    signed.add_tool(forecast)
    async with Client(signed, mode="legacy") as first, Client(plain, mode="legacy") as second:
        rounds = [(await seconds(first), await seconds(second)) for _ in range(COUNT // 100 + 2)]
    ours, peer = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    verdict = f"+{show(ours - peer)} | at most +100 µs{'' if ours - peer <= 100e-6 else ': **missed**'}"
    print(f"| Python: `vitni.mcp.sign`, small call | {show(ours)} | the SDK without it | {show(peer)} | {verdict} |")


print(f"\n### The Python package on CPython {platform.python_version()}\n")
print("| Work | Ours | Peer | Peer's time | Ratio | Target |\n|---|--:|---|--:|--:|---|")
verifying()
signing()
hashing()
asyncio.run(signing_a_server())

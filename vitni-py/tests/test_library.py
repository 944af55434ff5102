import asyncio
import gzip
import json
import pickle
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from enum import IntEnum
from pathlib import Path
from types import MappingProxyType

import pytest
from conftest import ROOT, journalled, new_performer, payload
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import BaseModel, Field

import vitni
from vitni import Cost, Journal, Keyring, Performer, Rejected, Verifier

CALL = {"inputs": {"a": 2, "b": 3}, "outputs": {"content": [{"type": "text", "text": "5"}]}}
SAMPLE, SAMPLE_KEYS = ROOT / "examples/receipts.jws", ROOT / "examples/keys.json"

performer = Performer.generate("calc")
verifier = Verifier(Keyring().trust(performer))


def reason_of(verify, *args, **expected):
    with pytest.raises(Rejected) as raised:
        verify(*args, **expected)
    return raised.value.reason


@pytest.mark.parametrize("algorithm", ["EdDSA", "ES256"])
def test_a_receipt_says_what_was_signed(algorithm):
    own = Performer.generate("calc", kid="k1", algorithm=algorithm)
    cost = Cost(tokens=7, usd_micros=10**30 + 1, rail_ref="card:1")
    signed = own.sign("mcp:add", **CALL, cost=cost, requester_id="ada", status="PARTIAL", reason="TIMEOUT")
    verified = Verifier(Keyring().trust(own)).verify(signed, method="mcp:add", performer_id="calc", **CALL)
    assert (verified.cost, verified.status, verified.receipt["requester_id"]) == (cost, "PARTIAL", "ada")
    assert verified.cost.usd == Decimal("1000000000000000000000000.000001")
    assert abs(datetime.now(timezone.utc) - verified.ts) < timedelta(minutes=10)
    assert pickle.loads(pickle.dumps(verified)).receipt_id == verified.receipt_id


def test_each_expectation_is_compared():
    signed = performer.sign("mcp:add", **CALL, token="secret")
    assert verifier.verify(signed, token="Bearer secret", status="OK", max_age_ms=600_000).valid
    assert reason_of(verifier.verify, signed, inputs={"a": 2}) == "inputs_mismatch"
    assert reason_of(verifier.verify, signed, inputs=None) == "inputs_mismatch"
    assert reason_of(verifier.verify, signed, outputs={"content": []}) == "outputs_mismatch"
    assert reason_of(verifier.verify, signed, method="mcp:sub") == "context_mismatch"
    assert reason_of(verifier.verify, signed, require_log=True) == "proof_required"
    assert reason_of(Verifier(Keyring()).verify, signed) == "unknown_key"
    for expected in ({"performer_id": "other"}, {"token": "other"}, {"status": "FAILED"}):
        assert reason_of(verifier.verify, signed, **expected)


@pytest.mark.parametrize("name", ["method", "performer_id", "token", "status", "max_age_ms", "require_log"])
def test_none_does_not_turn_a_comparison_off(name):
    with pytest.raises(ValueError, match=f"{name} has no value"):
        verifier.verify(performer.sign("mcp:add", **CALL), **{name: None})


def test_all_passes_neither_a_forgery_nor_an_empty_file():
    good, bad = verifier.verify_all(
        [performer.sign("mcp:add", **CALL), Performer.generate("calc").sign("mcp:add", **CALL)]
    )
    assert (bool(good), bool(bad), bool(pickle.loads(pickle.dumps(bad)))) == (True, False, False)
    Path("empty").write_text("\n")
    for source in ("empty", b""):
        with pytest.raises(ValueError, match="no receipts"):
            verifier.verify_in(source)


def test_a_rejection_that_is_raised_comes_out_of_a_future():
    def raise_a_listed_one(signed):
        raise verifier.verify_all([signed])[0]

    with ThreadPoolExecutor() as threads:
        for verify in (verifier.verify, raise_a_listed_one):
            assert reason_of(threads.submit(verify, "x").result) == "malformed"


def test_long_integers_stay_exact():
    signed = performer.sign("mcp:pay", inputs={"account": 2**53 + 1, "other": -(10**30)}, outputs={})
    assert verifier.verify(signed, inputs={"account": 2**53 + 1, "other": -(10**30)}).valid
    assert reason_of(verifier.verify, signed, inputs={"account": 2**53, "other": -(10**30)}) == "inputs_mismatch"


def test_content_may_be_a_dict_bytes_a_path_or_a_model():
    class Terms(BaseModel):
        a: int
        second: int = Field(3, alias="b")

    @dataclass
    class Plain:
        a: int
        b: int

    Path("terms.json").write_bytes(b'\xef\xbb\xbf{\r\n "b": 3.0, "a": 2}\r\n')
    signed = performer.sign("mcp:add", **CALL)
    for inputs in (b'{"a":2,"b":3}', Path("terms.json"), Terms(a=2), Plain(2, 3), MappingProxyType(CALL["inputs"])):
        assert verifier.verify(signed, inputs=inputs).verdict["inputs_matched"]


def test_values_have_the_canonical_form_of_the_json_that_python_sends():
    class Level(IntEnum):
        HUGE = 10**20

    value = {
        "\ue000": (1e-6, -0.0, 117.63331139400017),
        "😀": [True, None, Level.HUGE],
        1: '"\n',
        "d": date(2026, 1, 2),
    }
    text = '{"1":"\\"\\n","d":"2026-01-02","😀":[true,null,100000000000000000000],"\ue000":[0.000001,0,117.63331139400017]}'
    assert vitni.canonical(value) == text.encode()
    assert vitni.hash_of(CALL["inputs"]) == payload(performer.sign("mcp:add", **CALL))["inputs_hash"]


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("error", "cause", "act"),
    [
        (ValueError, "NaN", lambda: vitni.canonical(float("nan"))),
        (ValueError, "surrogate", lambda: vitni.canonical("\ud800")),
        (ValueError, "128", lambda: vitni.canonical(nested(129))),
        (ValueError, "128", lambda: vitni.canonical(nested(100_000))),
        (ValueError, "holds itself", lambda: vitni.canonical(circular())),
        (ValueError, '"1"', lambda: vitni.canonical({1: 1, "1": 2})),
        (TypeError, "set", lambda: vitni.canonical({1})),
        (TypeError, "tuple", lambda: vitni.canonical({(1,): 1})),
        (ValueError, "method", lambda: performer.sign("add", **CALL)),
        (ValueError, "outputs is missing", lambda: performer.sign("mcp:add", inputs={})),
        (ValueError, "usd_micros", lambda: performer.sign("mcp:add", **CALL, cost=Cost(usd_micros=1.5))),
        (ValueError, "tokens", lambda: performer.sign("mcp:add", **CALL, cost=Cost(tokens=-1))),
        (ValueError, "limit", lambda: performer.sign("mcp:add", **CALL, requester_id="x" * 2**20)),
        (ValueError, "limit", lambda: new_performer("j").sign("mcp:add", **CALL, requester_id="x" * 2**20)),
        (TypeError, "requester", lambda: performer.sign("mcp:add", **CALL, requester="ada")),
        (TypeError, "performer", lambda: verifier.verify("x", performer="calc")),
        (TypeError, "str", lambda: verifier.verify(None)),
        (TypeError, "one str", lambda: verifier.verify_all("x")),
        (ValueError, "EdDSA", lambda: Performer.generate("calc", algorithm="RS256")),
        (FileNotFoundError, "private key", lambda: Performer("absent.key")),
        (FileNotFoundError, "absent", lambda: verifier.audit("absent")),
        (ValueError, "no receipts", lambda: verifier.audit(SAMPLE_KEYS)),
        (ValueError, "colour", lambda: verifier.audit(SAMPLE, by="colour")),
        (ValueError, "witnesses", lambda: Verifier({}, witnesses=1)),
        (ValueError, "witnesses", lambda: Verifier({}, witnesses=-1)),
        (ValueError, "not a receipt", lambda: Journal("j.jsonl").append("text")),
        (TypeError, "Performer", lambda: Keyring().trust("calc")),
    ],
)
def test_a_bad_argument_raises_its_cause(error, cause, act):
    with pytest.raises(error, match=cause):
        act()


def test_a_file_past_the_limit_is_refused():
    with open("huge", "wb") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(OSError, match="over 256 MiB"):
        performer.sign("local:read", inputs=Path("huge"), outputs="")


def test_no_key_is_in_a_repr_a_traceback_or_a_pickle():
    own = new_performer("srv")
    text = Path("srv.key").read_text()
    secret = json.loads(text)["d"]
    assert secret not in repr(own) + repr(vars(own)) + str(pickle.dumps(Verifier(Keyring().trust(own))))
    with pytest.raises(TypeError):
        pickle.dumps(own)
    for mistake in (text, text.encode()[:-5], json.loads(text), bytearray(text.encode())):
        for kind in (Performer, Keyring, Verifier):
            with pytest.raises((TypeError, ValueError, OSError)) as raised:
                kind(mistake)
            # The first frame is this test's own.
            frames = raised.value.__traceback__.tb_next
            shown = traceback.TracebackException(raised.type, raised.value, frames, capture_locals=kind is Performer)
            assert secret not in "".join(shown.format()) + repr(raised.value)
    assert Performer(text.encode()).id == "srv"


def test_a_verifier_and_a_rejection_pickle():
    copy = pickle.loads(pickle.dumps(verifier))
    good, bad = copy.verify_all(iter([performer.sign("mcp:add", **CALL), "x"]))
    assert (good.valid, bad.valid, pickle.loads(pickle.dumps(bad)).reason) == (True, False, "malformed")


def test_a_pickled_verifier_still_trusts_its_logs():
    stored = ROOT / "vitni-verify/tests/fixtures/0.1.0/log"
    signed, proof = (stored / "receipt.jws").read_text().strip(), (stored / "receipt.tlog-proof").read_text()
    copy = pickle.loads(pickle.dumps(Verifier(stored / "keys.json", stored / "trust.txt")))
    assert copy.verify(signed, proofs=[proof], require_log=True).verdict["level"] == "L2"
    copy = pickle.loads(pickle.dumps(Verifier(stored / "keys.json", stored / "trust.txt", witnesses=9)))
    assert reason_of(copy.verify, signed, proofs=[proof], require_log=True)


def test_damaged_lines_are_rejected_one_by_one():
    outcomes = verifier.verify_in([performer.sign("mcp:add", **CALL) + "\n", "", "x"]) + verifier.verify_in(["x"])
    assert [outcome.valid for outcome in outcomes] == [True, False, False]


def test_an_attached_receipt_is_compared_with_its_result():
    result = CALL["outputs"] | {"_meta": {"dev.vitni/receipt": performer.sign("mcp:add", **CALL)}}
    assert verifier.verify_attached(result, inputs=CALL["inputs"]).method == "mcp:add"
    assert reason_of(verifier.verify_attached, result | {"content": []}) == "outputs_mismatch"
    assert reason_of(verifier.verify_attached, CALL["outputs"]) == "missing_receipt"


def test_a_chain_runs_from_leaf_to_root():
    root = performer.sign("local:plan", inputs="in", started=True)
    leaf = performer.sign("mcp:add", **CALL, parent=root)
    assert [it.status for it in verifier.verify_chain([leaf, root], method="mcp:add")] == ["OK", "started"]
    assert reason_of(verifier.verify_chain, [leaf]) == "malformed_chain"


def test_an_audit_totals_selects_and_groups():
    sample, lines = Verifier(SAMPLE_KEYS), SAMPLE.read_text().splitlines()
    Path("utf16").write_text("\r\n".join(lines), encoding="utf-16", newline="")
    Path("packed").write_bytes(gzip.compress(SAMPLE.read_bytes()))
    for sources in ([SAMPLE], [lines[:2], "\n".join(lines[2:]).encode()], ["utf16"], ["packed"]):
        report = sample.audit(*sources)
        assert (bool(report), report.receipts, report.totals.usd, len(report.trees)) == (True, 5, Decimal("0.0443"), 1)

    report = sample.audit(SAMPLE, where={"performer": ["search", "writer"]}, by="performer", start=date(2000, 1, 1))
    groups = {group.values["performer"]: (group.failed, group.totals.usd_micros) for group in report.groups}
    assert groups == {"search": (1, 5000), "writer": (0, 31500)}
    assert not sample.audit(SAMPLE, end=datetime(2000, 1, 1, tzinfo=timezone.utc))

    zone = timezone(timedelta(hours=13))
    [day] = sample.audit(SAMPLE, by="hour", zone=zone).groups
    assert day.values["hour"][:13].replace("T", " ") == f"{sample.verify(lines[0]).ts.astimezone(zone):%Y-%m-%d %H}"

    report = sample.audit(lines[:3] + lines[4:])
    assert (bool(report), [finding.reason for finding in report.findings]) == (False, ["missing_child"])


def test_bulk_work_lets_other_threads_run():
    # With this interval, the other thread gets the GIL only if it is given up.
    signed, interval, go, ran = performer.sign("mcp:add", **CALL), sys.getswitchinterval(), threading.Lock(), []
    go.acquire()
    thread = threading.Thread(target=lambda: ran.append(go.acquire()))
    thread.start()
    sys.setswitchinterval(1000)
    try:
        go.release()
        assert any(verifier.verify_all([signed] * 200) and ran for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_a_journalled_receipt_names_the_one_before():
    own = new_performer("srv")
    receipts = [own.sign("mcp:add", **CALL), asyncio.run(own.sign_async("mcp:add", **CALL))]
    assert Path("srv.jsonl").read_text().split() == receipts
    assert journalled("srv")[0].receipt_id in journalled("srv")[1].receipt["ext"].values()
    Journal("copy.jsonl").append(*receipts)
    assert Verifier("keys.json").audit(pickle.loads(pickle.dumps(Journal("copy.jsonl")))).receipts == 2


@pytest.mark.parametrize("journal", [None, "kms.jsonl"])
@pytest.mark.parametrize("is_async", [False, True])
def test_any_callable_can_sign(is_async, journal):
    key, loops = ec.generate_private_key(ec.SECP256R1()), []
    pem = key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)

    def sign(message):
        return key.sign(message, ec.ECDSA(hashes.SHA256()))

    async def sign_later(message):
        loops.append(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return sign(message)

    async def on_a_loop():
        signed = await own.sign_async("mcp:add", **CALL)
        assert not is_async or loops[-1] is asyncio.get_running_loop()
        return signed

    own = Performer.external("kms", "k1", pem, sign_later if is_async else sign, journal=journal)
    receipts = [own.sign("mcp:add", **CALL), asyncio.run(on_a_loop()), own.sign("mcp:add", **CALL)]
    assert all(it.valid for it in Verifier(Keyring().add("kms", "k1", pem)).verify_all(receipts))
    with pytest.raises(ValueError, match="does not verify"):
        Performer.external("kms", "k1", pem, lambda _: sign(b"other")).sign("mcp:add", **CALL)

import asyncio
import contextlib
import inspect
import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import audit_all, journalled, new_performer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import vitni
from vitni import current_call, receipted


def outcomes(name):
    return [(it.method, it.status, it.receipt["reason"]) for it in journalled(name)]


def test_a_receipt_covers_the_arguments_by_name_and_the_result():
    agent = new_performer("agent")

    class Shop:
        @receipted(agent, ignore=["lock"])
        def buy(self, item: str, lock, count: int = 2) -> dict:
            """Buys."""
            current_call().add_usd_micros(150).add_tokens(3).set_requester("ada").set_rail_ref("card:1")
            return {"bought": count}

    assert Shop().buy("tea", threading.Lock()) == {"bought": 2}
    signed = Path("agent.jsonl").read_text().strip()
    expected = {"method": "local:buy", "inputs": {"item": "tea", "count": 2}, "outputs": {"bought": 2}}
    verified = vitni.Verifier("keys.json").verify(signed, **expected)
    assert (verified.cost.usd_micros, verified.cost.tokens, verified.receipt["requester_id"]) == (150, 3, "ada")
    assert str(inspect.signature(Shop.buy)) == "(self, item: str, lock, count: int = 2) -> dict"
    assert Shop.buy.__doc__ == "Buys."
    with pytest.raises(LookupError):
        current_call()


def test_calls_nest_across_tasks_threads_and_performers():
    @receipted
    def inner(n):
        current_call().add_usd_micros(n)

    @receipted(new_performer("helper"))
    async def middle(n):
        await asyncio.to_thread(inner, n)

    @receipted(new_performer("agent"))
    async def outer():
        await asyncio.gather(*(middle(n) for n in range(1, 21)))

    assert inspect.iscoroutinefunction(outer)
    asyncio.run(outer())
    report = audit_all(complete=True)
    assert (report.valid, len(report.trees), report.receipts, report.totals.usd_micros) == (True, 1, 62, 210)
    assert {it.reason for it in vitni.Verifier("keys.json").audit("agent.jsonl").findings} == {"missing_child"}


def test_an_exception_is_recorded_and_raised():
    @receipted(new_performer("agent"))
    def fail(kind):
        current_call().add_tokens(5)
        raise {"value": ValueError("\ud800"), "timeout": TimeoutError(), "stop": StopIteration()}[kind]

    for kind, error in (("value", ValueError), ("timeout", TimeoutError), ("stop", StopIteration)):
        with pytest.raises(error):
            fail(kind)
    assert [it[2] for it in outcomes("agent")] == ["INTERNAL_ERROR", "TIMEOUT", "INTERNAL_ERROR"]
    assert audit_all().totals.tokens == 15


def test_a_cancelled_call_is_recorded():
    @receipted(new_performer("agent"))
    async def wait():
        asyncio.current_task().cancel()
        await asyncio.sleep(100)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(wait())
    assert outcomes("agent") == [("local:wait", "FAILED", "DELIVERY_FAIL")]


def test_an_async_function_under_a_plain_decorator_is_recorded_when_it_has_run():
    async def charge():
        await asyncio.sleep(0)
        current_call().add_usd_micros(5)
        raise ValueError("declined")

    with pytest.raises(ValueError, match="declined"):
        asyncio.run(receipted(new_performer("agent"), name="charge")(lambda: charge())())
    assert [(it.status, it.cost.usd_micros) for it in journalled("agent")] == [("FAILED", 5)]


def test_a_cost_that_comes_after_the_receipt_is_logged(caplog):
    receipted(new_performer("agent"), name="brief")(current_call)().add_usd_micros(7)
    assert "local:brief has ended" in caplog.text and "'usd_micros': 7" in caplog.text


def test_any_result_gets_a_receipt_but_an_unusable_argument_stops_the_call():
    ran = []

    @receipted(new_performer("agent"), name="echo")
    def make(kind):
        ran.append(kind)
        return {"object": object(), "path": Path("absent"), "nan": float("nan")}[kind]

    with pytest.raises(TypeError, match="ignore"):
        make(object())
    assert all(make(kind) for kind in ("object", "path", "nan"))
    assert outcomes("agent") == [("local:echo", "OK", None)] * len(ran)


def test_misuse_is_refused():
    agent = new_performer("agent")
    with pytest.raises(TypeError, match="journal"):
        receipted(vitni.Performer.generate("agent"))
    with pytest.raises(TypeError, match="generator"):
        receipted(agent)(lambda: (yield))
    with pytest.raises(ValueError, match="ctx"):
        receipted(agent, ignore=["ctx"])(lambda: 1)
    with pytest.raises(LookupError):
        receipted(lambda: 1)()
    with pytest.raises(ValueError, match="whole number"):
        receipted(agent)(lambda: current_call().add_tokens(-1))()
    with pytest.raises(TypeError, match="int"):
        receipted(agent)(lambda: current_call().add_usd_micros(None))()
    with pytest.raises(ValueError, match="4096"):
        receipted(agent)(lambda: current_call().set_requester("x" * 4097))()


def test_calls_are_refused_while_the_signer_is_down_and_no_receipt_is_lost(caplog):
    key, is_down, ran = Ed25519PrivateKey.generate(), True, []
    pem = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)

    def sign(message):
        if is_down:
            raise ConnectionError("no route")
        return key.sign(message)

    work = receipted(vitni.Performer.external("kms", "k1", pem, sign, journal="kms.jsonl"))(lambda n: ran.append(n))
    work(1)
    with pytest.raises(OSError, match="refused"):
        work(2)
    is_down = False
    # A try that began while the signer was down, or one that is slow, may still fail a call.
    deadline = time.monotonic() + 300
    while 3 not in ran and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            work(3)
    assert ran == [1, 3] and "no route" in caplog.text
    assert vitni.Verifier(vitni.Keyring().add("kms", "k1", pem)).audit("kms.jsonl").receipts == len(ran)


def test_an_exit_waits_for_a_callback_and_loses_no_receipt():
    new_performer("agent")
    script = """
        import asyncio, time, vitni

        async def main():
            loop = asyncio.get_running_loop()
            wake = loop.call_soon_threadsafe
            # The gateway's thread is still in this callback when the program ends.
            loop.call_soon_threadsafe = lambda *args: (wake(*args), [time.sleep(0.001) for _ in range(300)])
            await vitni.receipted(vitni.Performer("agent.key", journal="agent.jsonl"))(asyncio.sleep)(0)

        asyncio.run(main())
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)
    assert outcomes("agent") == [("local:sleep", "OK", None)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_forked_children_share_a_journal_and_no_nonce():
    agent, journal = new_performer("agent"), vitni.Journal("agent.jsonl")
    work, unjournalled = receipted(agent, name="work")(lambda n: n), vitni.Performer("agent.key")

    def child():
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(work, range(10)))
        journal.append(unjournalled.sign("local:work", inputs="", outputs=""))

    @receipted(agent)
    def parent():
        work(0)
        children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(3)]
        for process in children:
            process.start()
        work(0)
        for process in children:
            process.join()
        return [process.exitcode for process in children]

    assert parent() == [0, 0, 0]
    assert len({it.receipt["nonce"] for it in journalled("agent")}) == len(journalled("agent")) == 3 * 11 + 4
    assert audit_all().valid

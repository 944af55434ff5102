import copy
import subprocess
import sys

import pytest

from vitni import protocol

KEY = protocol.keygen()
KEYS = {"calc": {"k1": KEY["jwk"]}}
RECEIPT = {"performer_id": "calc", "method": "mcp:add"}
SIGNED = protocol.sign({"receipt": RECEIPT, "kid": "k1", "private_key_b64": KEY["private_key_b64"]})["signed_receipt"]


def test_each_command_has_a_function():
    assert len(protocol.COMMANDS) == 13
    for command in set(protocol.COMMANDS) - {"verify", "profiles"}:
        request = {"value": [1.0], "receipt": RECEIPT, "seed_b64": "AA==", "bytes_b64": "", "questions": []}
        assert getattr(protocol, command.replace("-", "_"))(request) == protocol._run(command, request)
    assert protocol.jcs({"value": [1.0]}) == {"byte_len": 3, "canonical_hex": "5b315d"}
    assert protocol.jcs({}) == {"error": "invalid_input"}
    assert "alg:EdDSA" in protocol.profiles()


def test_verify_heeds_each_change_to_the_same_dict():
    keys = copy.deepcopy(KEYS)
    assert protocol.verify(SIGNED, keys) == {"reason": "ok", "valid": True}
    assert protocol.verify(SIGNED, keys, {"expected_method": "mcp:sub"})["reason"] == "context_mismatch"
    keys["calc"]["k1"]["x"] = protocol.keygen()["jwk"]["x"]
    assert protocol.verify(SIGNED, keys)["reason"] == "bad_signature"
    assert protocol.verify(signed_receipt=SIGNED)["reason"] == "unknown_key"


@pytest.mark.parametrize(
    "arguments", [(1,), (SIGNED.encode(), KEYS), (SIGNED, []), (SIGNED, {"calc": object()}), (SIGNED, KEYS, 1e999)]
)
def test_verify_never_raises(arguments):
    assert protocol.verify(*arguments) == {"error": "invalid_input"}


@pytest.mark.parametrize(
    ("arguments", "printed", "status"),
    [
        (["jcs"], '{"byte_len":1,"canonical_hex":"31"}\n', 0),
        ([], '{"error":"missing_command"}\n', 0),
        (["other"], '{"error":"unsupported_command"}\n', 0),
        (["check", "receipts.jws"], "", 2),
    ],
)
def test_the_module_is_a_command(arguments, printed, status):
    ran = subprocess.run(
        [sys.executable, "-m", "vitni", *arguments], input='{"value":1}', text=True, capture_output=True, check=False
    )
    assert (ran.stdout, ran.returncode) == (printed, status)

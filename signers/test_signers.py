"""Runs the signer commands on SoftHSM and on moto's KMS. See scripts/test-signers."""

import base64
import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import boto3
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from moto.kms.utils import ECDSAPrivateKey
from moto.server import ThreadedMotoServer

HERE = Path(__file__).resolve().parent
VERIFY = os.environ["VITNI_VERIFY"]
MODULE = os.environ.get("SOFTHSM_MODULE", "/usr/lib/softhsm/libsofthsm2.so")
ISSUE = ["issue", "--method", "local:echo", "--input", "text", "--output", "text"]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Signers(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        # Nothing of the user's own reaches these tests, so they cannot touch a real token or account.
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": os.getcwd(),
            "VITNI_KEYS": "keys.json",
            "SOFTHSM2_CONF": "softhsm.conf",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "eu-west-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.enterContext(mock.patch.dict(os.environ, environment, clear=True))
        Path("text").write_text("hello")

    def flags(self, public_key, script, *arguments):
        run(VERIFY, "key", "import", public_key, "--performer", "srv", "--public-out", f"{public_key}.pub")
        command = shlex.join([sys.executable, str(HERE / script), *arguments])
        return ["--key", f"{public_key}.pub", "--signer-command", command]

    def assert_signs(self, flags):
        Path("receipt").write_text(run(VERIFY, *ISSUE, *flags))
        self.assertIn("valid", run(VERIFY, "check", "receipt"))

    def test_pkcs11(self):
        Path("softhsm.conf").write_text(f"directories.tokendir = {os.getcwd()}\n")
        Path("pin").write_text("1234\n")
        run("softhsm2-util", "--init-token", "--free", "--label", "token", "--pin", "1234", "--so-pin", "5678")
        tool = ["pkcs11-tool", "--module", MODULE, "--pin", "1234"]
        for curve in ["prime256v1", "edwards25519"]:
            run(*tool, "--keypairgen", "--key-type", f"EC:{curve}", "--label", curve)
            run(*tool, "--read-object", "--type", "pubkey", "--label", curve, "--output-file", curve)
            token = ["--module", MODULE, "--token", "token", "--label", curve, "--pin-file", "pin"]
            self.assert_signs(self.flags(curve, "sign-pkcs11.py", *token))

    def test_aws_kms(self):
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        self.addCleanup(server.stop)
        os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        kms = boto3.client("kms", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
        key_id = kms.create_key(KeySpec="ECC_NIST_P256", KeyUsage="SIGN_VERIFY")["KeyMetadata"]["KeyId"]
        reply = kms.get_public_key(KeyId=key_id)
        Path("reply").write_text(json.dumps(reply, default=lambda der: base64.b64encode(der).decode()))
        flags = self.flags("reply", "sign-aws-kms.py", key_id)
        self.assert_signs(flags)

        # moto ignores MessageType, so here it is made to take the message as a digest, as KMS would.
        def sign_digest(key, digest, _algorithm):
            return key.private_key.sign(digest, ec.ECDSA(utils.Prehashed(hashes.SHA256())))

        with mock.patch.object(ECDSAPrivateKey, "sign", sign_digest):
            self.assert_signs([*flags, "--requester", "x" * 5000])


if __name__ == "__main__":
    unittest.main()

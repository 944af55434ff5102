#!/usr/bin/env python3
"""A signer command for a P-256 or Ed25519 key in AWS KMS. It needs boto3, and uses its configuration."""

import argparse
import base64
import hashlib
import sys

import boto3
from botocore.config import Config

# KMS signs no longer message. It does sign the digest of one, but only for P-256.
MAX_MESSAGE_BYTES = 4096
ALGORITHMS = {"ES256": "ECDSA_SHA_256", "EdDSA": "ED25519_SHA_512"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key_id", help="the key's id, ARN or alias")
    parser.add_argument("--alg", choices=ALGORITHMS, default="ES256")
    args = parser.parse_args()

    # Two tries fit within the time that vitni waits for an answer.
    config = Config(connect_timeout=2, read_timeout=2, retries={"total_max_attempts": 2})
    kms = boto3.client("kms", config=config)
    for line in sys.stdin:
        message, kind = base64.b64decode(line), "RAW"
        if len(message) > MAX_MESSAGE_BYTES and args.alg == "ES256":
            message, kind = hashlib.sha256(message).digest(), "DIGEST"
        reply = kms.sign(KeyId=args.key_id, Message=message, MessageType=kind, SigningAlgorithm=ALGORITHMS[args.alg])
        print(base64.b64encode(reply["Signature"]).decode(), flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""A signer command for a P-256 or Ed25519 key in a PKCS#11 token. It needs python-pkcs11."""

import argparse
import base64
import hashlib
import sys
from pathlib import Path

import pkcs11
from pkcs11 import KeyType, Mechanism, ObjectClass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", required=True, help="the token's PKCS#11 library")
    parser.add_argument("--token", required=True, help="the token's label")
    parser.add_argument("--label", required=True, help="the private key's label")
    parser.add_argument("--pin-file", required=True, type=Path, help="a file with the user's PIN")
    args = parser.parse_args()

    try:
        pin = args.pin_file.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        # The path is left out, in case it is the PIN itself.
        sys.exit(f"cannot read --pin-file: {error.strerror}")
    token = pkcs11.lib(args.module).get_token(token_label=args.token)
    with token.open(user_pin=pin) as session:
        key = session.get_key(ObjectClass.PRIVATE_KEY, label=args.label)
        if not isinstance(key, pkcs11.SignMixin):
            sys.exit("the token does not let that key sign")
        for line in sys.stdin:
            message = base64.b64decode(line)
            if key.key_type == KeyType.EC_EDWARDS:
                signature = key.sign(message, mechanism=Mechanism.EDDSA)
            else:
                # Every token can sign a digest, and not every token can make one.
                signature = key.sign(hashlib.sha256(message).digest(), mechanism=Mechanism.ECDSA)
            print(base64.b64encode(signature).decode(), flush=True)


if __name__ == "__main__":
    main()

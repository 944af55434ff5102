// ES256 signatures and keys whose bytes invite a wrong encoding.

import assert from "node:assert/strict";
import { p256 } from "@noble/curves/nist.js";
import { base64url, sha256 } from "../encoding.ts";
import {
  EC_KEY,
  type Key,
  RECEIPT,
  compact,
  nodeVerifies,
  numberedMessage,
  p256Key,
  registry,
  search,
  signed,
  verdict,
} from "../receipts.ts";
import { vectorsFor } from "../vector.ts";

const verify = vectorsFor("verify", ["alg:ES256", "canon:b64-strict", "canon:jcs"]);

const { n } = p256.Point.CURVE();

const gives = (scenario: string, reason: string, signed_receipt: string, jwk: object) =>
  verify(`es256-${scenario}`, { signed_receipt, keys: registry(jwk) }, verdict(reason));

function signatureGives(scenario: string, reason: string, message: Buffer, signature: Uint8Array) {
  assert.equal(nodeVerifies(EC_KEY.jwk, message, signature), reason === "ok", scenario);
  return gives(scenario, reason, compact(message, signature), EC_KEY.jwk);
}

function signatureWhere(scenario: string, wanted: (signature: Uint8Array) => boolean) {
  const message = search(
    (attempt) => numberedMessage("ES256", attempt),
    (candidate) => wanted(EC_KEY.sign(candidate)),
  );
  return signatureGives(scenario, "ok", message, EC_KEY.sign(message));
}

const coordinate = (key: Key, name: "x" | "y") => Buffer.from(key.jwk[name]!, "base64url");

const keyWithLeadingZeroIn = (name: "x" | "y") =>
  search(
    (attempt) => p256Key(sha256(`key ${attempt}`)),
    (key) => coordinate(key, name)[0] === 0,
  );

const ZERO_X = keyWithLeadingZeroIn("x");
const ZERO_Y = keyWithLeadingZeroIn("y");

const MESSAGE = numberedMessage("ES256", 0);
const LOW_S = p256.Signature.fromBytes(EC_KEY.sign(MESSAGE));
assert(!LOW_S.hasHighS());

// A verifier that keeps only x and the parity of y would not notice this change.
const WRONG_Y = coordinate(EC_KEY, "y");
WRONG_Y[31] ^= 2;

export default [
  signatureGives("low-s", "ok", MESSAGE, LOW_S.toBytes()),
  signatureGives("same-signature-with-high-s", "ok", MESSAGE, new p256.Signature(LOW_S.r, n - LOW_S.s).toBytes()),
  signatureGives("same-signature-in-der", "bad_signature", MESSAGE, LOW_S.toBytes("der")),
  signatureGives("signature-over-other-receipt", "bad_signature", numberedMessage("ES256", 1), LOW_S.toBytes()),

  signatureWhere("r-begins-with-zero-byte", (signature) => signature[0] === 0),
  signatureWhere("s-begins-with-zero-byte", (signature) => signature[32] === 0),
  signatureWhere("signature-begins-like-der", (signature) => signature[0] === 0x30),

  gives("x-begins-with-zero-byte", "ok", signed(RECEIPT, ZERO_X), ZERO_X.jwk),
  gives("y-begins-with-zero-byte", "ok", signed(RECEIPT, ZERO_Y), ZERO_Y.jwk),
  gives("x-lacks-its-zero-byte", "bad_signature", signed(RECEIPT, ZERO_X), {
    ...ZERO_X.jwk,
    x: base64url(coordinate(ZERO_X, "x").subarray(1)),
  }),
  gives("entry-has-no-y", "bad_signature", signed(RECEIPT, EC_KEY), { ...EC_KEY.jwk, y: undefined }),
  gives("wrong-y-of-right-parity", "bad_signature", signed(RECEIPT, EC_KEY), { ...EC_KEY.jwk, y: base64url(WRONG_Y) }),
];

// Exactly which Ed25519 signatures verify, where libraries are known to differ.
//
// A key here is A = [a]B + T, where T has small order. With S = r + ka, the point [S]B - [k]A is
// [r]B - [k]T, so the verdict depends on k modulo T's order. Each vector searches for a message that
// gives the k it needs.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, numberToBytesLE } from "@noble/curves/utils.js";
import { compact, ed25519Jwk, nodeVerifies, numberedMessage, registry, search, verdict } from "../receipts.ts";
import { vectorsFor } from "../vector.ts";

const verify = vectorsFor("verify", ["alg:EdDSA", "canon:b64-strict", "canon:jcs"]);

const { BASE, ZERO } = ed25519.Point;
const { n: L, p } = ed25519.Point.CURVE();

const ORDER_8 = ed25519.Point.fromHex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05");
assert(ORDER_8.multiplyUnsafe(8n).is0() && !ORDER_8.multiplyUnsafe(4n).is0());

const a = 0x5eedn;
const r = 0xc0ffeen;
const HONEST_KEY = BASE.multiply(a).toBytes();
const MIXED_KEY = BASE.multiply(a).add(ORDER_8).toBytes();
const HONEST_R = BASE.multiply(r).toBytes();
const MIXED_R = BASE.multiply(r).add(ORDER_8).toBytes();

const hash = (R: Uint8Array, key: Uint8Array, message: Buffer) =>
  bytesToNumberLE(createHash("sha512").update(R).update(key).update(message).digest());

function signatureGives(scenario: string, reason: string, key: Uint8Array, message: Buffer, R: Uint8Array, S: bigint) {
  const jwk = ed25519Jwk(key);
  const signature = Buffer.concat([R, numberToBytesLE(S, 32)]);
  assert.equal(nodeVerifies(jwk, message, signature), reason === "ok", scenario);
  return verify(
    `ed25519-${scenario}`,
    { signed_receipt: compact(message, signature), keys: registry(jwk) },
    verdict(reason),
  );
}

function withK(scenario: string, reason: string, key: Uint8Array, R: Uint8Array, kModulo8: bigint) {
  const message = search(
    (attempt) => numberedMessage("EdDSA", attempt),
    (candidate) => {
      const unreduced = hash(R, key, candidate);
      // The second test catches a verifier that does not reduce k modulo L.
      return (unreduced % L) % 8n === kModulo8 && unreduced % 8n !== kModulo8;
    },
  );
  return signatureGives(scenario, reason, key, message, R, (r + hash(R, key, message) * a) % L);
}

/** A small-order key (a = 0) in an unusual encoding. It verifies only if k is hashed from the bytes as given. */
function encodedAs(scenario: string, given: bigint, usual: bigint, order: bigint) {
  const [key, usualKey] = [numberToBytesLE(given, 32), numberToBytesLE(usual, 32)];
  const vanishes = (bytes: Uint8Array, message: Buffer) => (hash(HONEST_R, bytes, message) % L) % order === 0n;
  const message = search(
    (attempt) => numberedMessage("EdDSA", attempt),
    (candidate) => vanishes(key, candidate) && !vanishes(usualKey, candidate),
  );
  return signatureGives(scenario, "ok", key, message, HONEST_R, r);
}

const SIGN_BIT = 1n << 255n;

export default [
  // [L - k]A would leave [L]T behind in these two, and reject them.
  withK("mixed-order-key-where-small-part-vanishes", "ok", MIXED_KEY, HONEST_R, 0n),
  withK("mixed-order-key-where-r-cancels-small-part", "ok", MIXED_KEY, MIXED_R, 7n),

  // Multiplying by the cofactor would accept these three, and [L - k]A the first.
  withK("mixed-order-key-valid-with-negated-scalar", "bad_signature", MIXED_KEY, HONEST_R, L % 8n),
  withK("mixed-order-key-valid-only-with-cofactor", "bad_signature", MIXED_KEY, HONEST_R, 4n),
  withK("mixed-order-r-under-honest-key", "bad_signature", HONEST_KEY, MIXED_R, 0n),

  encodedAs("order-4-key-with-y-equal-to-p", p, 0n, 4n),
  encodedAs("order-2-key-with-sign-bit-set", (p - 1n) | SIGN_BIT, p - 1n, 2n),

  // [L]B is the identity, so the equation holds and only the rule S < L refuses this.
  signatureGives("s-equal-to-l", "bad_signature", ZERO.toBytes(), numberedMessage("EdDSA", 0), ZERO.toBytes(), L),
];

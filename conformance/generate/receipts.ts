// Sample keys and receipts, and the means to sign them. Every signature is deterministic.

import assert from "node:assert/strict";
import { createPublicKey, verify } from "node:crypto";
import { ed25519 } from "@noble/curves/ed25519.js";
import { p256 } from "@noble/curves/nist.js";
import { type Bytes, base64url, canonical, hashString } from "./encoding.ts";

export type Jwk = { kty: string; crv: string; alg: string; status: string; x: string; y?: string };

export interface Key {
  jwk: Jwk;
  sign(message: Buffer): Uint8Array;
}

export function ed25519Jwk(publicKey: Uint8Array): Jwk {
  return { kty: "OKP", crv: "Ed25519", alg: "EdDSA", status: "active", x: base64url(publicKey) };
}

/** Signs with low `s`, which is the default of @noble/curves. */
export function p256Key(secret: Uint8Array): Key {
  const point = p256.getPublicKey(secret, false);
  const [x, y] = [base64url(point.subarray(1, 33)), base64url(point.subarray(33))];
  return {
    jwk: { kty: "EC", crv: "P-256", alg: "ES256", status: "active", x, y },
    sign: (message) => p256.sign(message, secret),
  };
}

/** RFC 8032 section 7.1, TEST 1. RFC 8037 appendix A uses the same key. */
export const ED_SEED = Buffer.from("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60", "hex");
export const ED_KEY: Key = {
  jwk: ed25519Jwk(Buffer.from("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a", "hex")),
  sign: (message) => ed25519.sign(message, ED_SEED),
};

/** RFC 7515 appendix A.3. */
export const EC_KEY = p256Key(Buffer.from("jpsQnnGQmL-YBIffH1136cspYG6-0iY7X1fCE9-E9LI", "base64url"));
assert.equal(EC_KEY.jwk.x, "f83OJ3D2xF1Bg8vub9tLe1gHMzV76e8Tus9uPHvRVEU");

export const PERFORMER = "tide-tables";
export const KID = "key-1";

export const RECEIPT = {
  v: "vitni/0.2",
  binding: "mcp",
  method: "mcp:high_water",
  performer_id: PERFORMER,
  requester_id: null,
  action_ref: null,
  inputs_hash: hashString('{"port":"Bergen"}'),
  outputs_hash: hashString('{"metres":1.4}'),
  cost: { tokens: "0", usd_micros: "250", wall_ms: "12", rail_ref: null },
  status: "OK",
  reason: null,
  parent_receipt_hash: null,
  log_policy: "best_effort",
  ts: "2026-03-20T14:46:00Z",
  nonce: hashString("nonce 0"),
};

export const receiptId = (receipt: object) => hashString(canonical(receipt));

/** A registry that holds one entry, under the sample performer and key id. */
export const registry = (entry: object) => ({ [PERFORMER]: { [KID]: entry } });

export const verdict = (reason: string) => ({ reason, valid: reason === "ok" });

/** An object is made canonical; text and bytes are taken as they are. */
type Segment = object | Bytes;

export function signingInput(header: Segment, payload: Segment): Buffer {
  const encode = (segment: Segment) =>
    base64url(typeof segment === "string" || segment instanceof Uint8Array ? segment : canonical(segment));
  return Buffer.from(`${encode(header)}.${encode(payload)}`);
}

export const compact = (message: Buffer, signature: Uint8Array) => `${message.toString()}.${base64url(signature)}`;

/** Node's opinion (that is, OpenSSL's) of a signature, which the stated verdicts are checked against. */
export function nodeVerifies(jwk: Jwk, message: Buffer, signature: Uint8Array): boolean {
  const key = createPublicKey({ key: jwk, format: "jwk" });
  return verify(jwk.kty === "EC" ? "sha256" : null, message, { key, dsaEncoding: "ieee-p1363" }, signature);
}

export function signed(payload: Segment, key = ED_KEY, header: Segment = { alg: key.jwk.alg, kid: KID }): string {
  const message = signingInput(header, payload);
  const signature = key.sign(message);
  assert(nodeVerifies(key.jwk, message, signature));
  return compact(message, signature);
}

/** The same JWS with one bit of its signature changed. */
export function corrupted(jws: string): string {
  const [header, payload, encoded] = jws.split(".");
  const signature = Buffer.from(encoded, "base64url");
  signature[40] ^= 1;
  return [header, payload, base64url(signature)].join(".");
}

/** The first of `make(0)`, `make(1)`, ... that is wanted. */
export function search<T>(make: (attempt: number) => T, wanted: (candidate: T) => boolean): T {
  for (let attempt = 0; ; attempt++) {
    const candidate = make(attempt);
    if (wanted(candidate)) return candidate;
  }
}

/** A different signing input for each attempt of a search. */
export const numberedMessage = (alg: string, attempt: number) =>
  signingInput({ alg, kid: KID }, { ...RECEIPT, nonce: hashString(`nonce ${attempt}`) });

import assert from "node:assert/strict";
import { createHash, createPrivateKey, createPublicKey } from "node:crypto";
import type { TestContext } from "node:test";

import canonicalize from "canonicalize";
import { type ErrorCode, Performer, VitniError, generateKey } from "vitni-wasm";

export function performer(id = "srv"): Performer {
  return Performer.fromKeyFile(generateKey(id, "k1"));
}

export function textResult(text: string) {
  return { content: [{ type: "text" as const, text }] };
}

/** A hash string, made without the package. */
export function hashOfBytes(bytes: string | Uint8Array): string {
  const digest = createHash("sha256").update(bytes).digest();
  return `u${Buffer.concat([Buffer.from([0x12, 0x20]), digest]).toString("base64url")}`;
}

export function hashOfJson(value: unknown): string {
  return hashOfBytes(canonicalize(value)!);
}

export function payloadOf(signed: unknown) {
  return JSON.parse(String(Buffer.from(String(signed).split(".")[1]!, "base64url")));
}

export function hasCode(code: ErrorCode, words = /./) {
  return (error: unknown) => {
    assert.ok(error instanceof VitniError, `not a VitniError: ${String(error)}`);
    assert.equal(error.code, code, error.message);
    assert.match(error.message, words);
    return true;
  };
}

/** Not from `generateKeyPairSync`, since Node 20 can deadlock while it exports such a key as a JWK. */
export function keyPair(alg: "EdDSA" | "ES256" = "EdDSA") {
  const privateKey = createPrivateKey({ key: { ...generateKey("any", "k1", alg) }, format: "jwk" });
  return { privateKey, publicKey: createPublicKey(privateKey) };
}

/**
 * For a test in which receipts fail to be recorded. It stops the clock, so that no retry is timed
 * and no wait runs out, and gives the lines that go to `console.warn`.
 */
export function withFailures(t: TestContext): string[] {
  const warnings: string[] = [];
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  t.mock.method(console, "warn", (line: string) => warnings.push(line));
  return warnings;
}

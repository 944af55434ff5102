// The protocol's commands. Each takes the object that the command reads, and returns the one that it prints.

import { NO_BYTES, json } from "./bytes.js";
import { call } from "./core.js";
import { type ErrorCode, VitniError } from "./error.js";
import { randomKey } from "./random.js";
import { withNamedKeys } from "./registry.js";
import type { Jwk, Registry, WithParts } from "./types.js";

export interface Policy {
  expected_binding?: string | null;
  expected_method?: string | null;
}

export interface VerifyInput {
  signed_receipt?: string | null;
  keys?: Registry | null;
  policy?: Policy | null;
}

export interface VerifyOutput {
  valid: boolean;
  reason: string;
}

/** @internal The line that a command prints and, if that is an error, its cause. */
export function runCommand(name: string, stdin: Uint8Array): { line: string; cause?: string } {
  const random = name === "keygen" ? randomKey() : NO_BYTES;
  const [line = "", cause] = call((core) => core.run(name, stdin, random)).split("\n");
  return { line, cause };
}

function command<Output>(name: string, input: unknown): Output {
  const { line, cause = "" } = runCommand(name, json(input));
  const output = JSON.parse(line) as Output & { error?: ErrorCode };
  if (output.error) throw new VitniError(output.error, cause);
  return output;
}

function isWellTyped(keys: object): boolean {
  return runCommand("verify", json({ keys })).cause === undefined;
}

function question(input: VerifyInput): unknown {
  return withNamedKeys(input, [input?.signed_receipt], isWellTyped);
}

/** The canonical form (RFC 8785) of a value, in hex. */
export function jcs(input: { value: unknown }): { byte_len: number; canonical_hex: string } {
  return command("jcs", input);
}

/** The hash string for a `sha2-256` digest. */
export function hashstring(input: { algo: string; digest_hex: string }): { hashstr: string } {
  return command("hashstring", input);
}

/** The hash string of some bytes. */
export function digest(input: { bytes_b64: string }): { hashstr: string } {
  return command("digest", input);
}

/** A receipt's id. */
export function receiptId(input: { receipt: object }): {
  canonical_hex: string;
  receipt_id: string;
} {
  return command("receipt-id", input);
}

/** The canonical form of a cost. */
export function costCanon(input: { cost: object }): { canonical_hex: string } {
  return command("cost-canon", input);
}

/** The hash of an event stream. `mode` is `sse` or `sse-jsonrpc`. */
export function sseOutputsHash(input: { raw_b64: string; mode: string }): {
  decoded_hex: string;
  outputs_hash: string;
} {
  return command("sse-outputs-hash", input);
}

/** The hash of an A2A 0.3 artifact. */
export function a2aArtifactHash(input: { artifact: WithParts }): {
  descriptor_hex: string;
  outputs_hash: string;
} {
  return command("a2a-artifact-hash", input);
}

/** The protocol's eight steps and no more: it compares no content. Prefer a `Verifier`. */
export function verify(input: VerifyInput): VerifyOutput {
  return command("verify", question(input));
}

/** `verify` for up to 65,536 questions. A faulty question gets an `error` in its place. */
export function verifyBatch(input: { questions: readonly VerifyInput[] }): {
  results: (VerifyOutput | { error: "invalid_input"; valid?: never; reason?: never })[];
} {
  const questions: unknown = input?.questions;
  const batch = Array.isArray(questions) ? { ...input, questions: questions.map(question) } : input;
  return command("verify-batch", batch);
}

/** The protocol's steps on one path, leaf first. */
export function verifyChain(input: {
  receipts?: readonly string[] | null;
  keys?: Registry | null;
  policy?: Policy | null;
}): VerifyOutput & { chain_len: number } {
  return command("verify-chain", withNamedKeys(input, input?.receipts, isWellTyped));
}

/** Signs a receipt with an Ed25519 seed. */
export function signCommand(input: { receipt: object; kid: string; private_key_b64: string }): {
  signed_receipt: string;
} {
  return command("sign", input);
}

/** Makes an Ed25519 key: a random one, or the one for a seed. */
export function keygen(input: { seed_b64?: string } = {}): { jwk: Jwk; private_key_b64: string } {
  // JSON would drop an undefined seed, and a caller's bug would then yield a fresh key.
  const hasSeed = Object.hasOwn(Object(input) as object, "seed_b64");
  return command("keygen", hasSeed ? { ...input, seed_b64: input.seed_b64 ?? null } : input);
}

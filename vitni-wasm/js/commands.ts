// The protocol's commands. Each function takes the object that its command reads, and returns the
// object that the command prints, which is `{error: CODE}` for input that cannot be used.

import { NO_BYTES, json } from "./bytes.js";
import type * as io from "./command-types.js";
import { call } from "./core.js";
import { type Failure, orFailure } from "./error.js";
import { randomKey } from "./random.js";
import { withNamedKeys } from "./registry.js";

/**
 * The output of a command that fails only on input that is not JSON of the declared type. Its
 * members can be read with no test, and are undefined if there is an `error`.
 */
type Usually<Output> = Output & Partial<Failure>;

/** @internal The line that a command prints and, if that is an error, its cause. */
export function runCommand(name: string, stdin: Uint8Array): { line: string; cause?: string } {
  const random = name === "keygen" ? randomKey() : NO_BYTES;
  const [line = "", cause] = call((core) => core.run(name, stdin, random)).split("\n");
  return { line, cause };
}

function command<Answer>(name: string, input: () => unknown): Answer {
  return orFailure(() => JSON.parse(runCommand(name, json(input())).line));
}

function isWellTyped(keys: object): boolean {
  return runCommand("verify", json({ keys })).cause === undefined;
}

function question(input: io.VerifyInput): unknown {
  return withNamedKeys(input, [input?.signed_receipt], isWellTyped);
}

/** The canonical form (RFC 8785) of a value, in hex. */
export function jcs(input: io.JcsInput): Usually<io.JcsOutput> {
  return command("jcs", () => input);
}

/** The hash string for a `sha2-256` digest. */
export function hashstring(input: io.HashstringInput): io.HashstringOutput | Failure {
  return command("hashstring", () => input);
}

/** The hash string of some bytes. */
export function digest(input: io.DigestInput): io.DigestOutput | Failure {
  return command("digest", () => input);
}

/** A receipt's id. */
export function receiptId(input: io.ReceiptIdInput): io.ReceiptIdOutput | Failure {
  return command("receipt-id", () => input);
}

/** The canonical form of a cost. */
export function costCanon(input: io.CostInput): io.CostOutput | Failure {
  return command("cost-canon", () => input);
}

/** The hash of an event stream. */
export function sseOutputsHash(input: io.SseInput): io.SseOutput | Failure {
  return command("sse-outputs-hash", () => input);
}

/** The hash of an A2A 0.3 artifact. */
export function a2aArtifactHash(
  input: io.A2AArtifactHashInput,
): io.A2AArtifactHashOutput | Failure {
  return command("a2a-artifact-hash", () => input);
}

/** The protocol's eight steps and no more: it compares no content. Prefer a `Verifier`. */
export function verify(input: io.VerifyInput): Usually<io.VerifyOutput> {
  return command("verify", () => question(input));
}

/** `verify` for up to 65,536 questions. A faulty question gets an `error` in its place. */
export function verifyBatch(input: {
  questions: readonly io.VerifyInput[];
}): { results: Usually<io.VerifyOutput>[] } | Failure {
  return command("verify-batch", () => {
    const questions: unknown = input?.questions;
    return Array.isArray(questions) ? { ...input, questions: questions.map(question) } : input;
  });
}

/** The protocol's steps on one path. */
export function verifyChain(input: io.VerifyChainInput): Usually<io.VerifyChainOutput> {
  return command("verify-chain", () => withNamedKeys(input, input?.receipts, isWellTyped));
}

/** Signs a receipt with an Ed25519 seed. */
export function signCommand(input: io.SignInput): io.SignOutput | Failure {
  return command("sign", () => input);
}

/** Makes an Ed25519 key: a random one, or the one for a seed. */
export function keygen(input: { seed_b64?: string } = {}): io.KeygenOutput | Failure {
  // JSON would drop an undefined seed, and a caller's bug would then yield a fresh key.
  const hasSeed = Object.hasOwn(Object(input) as object, "seed_b64");
  return command("keygen", () =>
    hasSeed ? { ...input, seed_b64: input.seed_b64 ?? null } : input,
  );
}

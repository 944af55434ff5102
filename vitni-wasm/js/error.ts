import type { Rejection } from "./generated.js";

/** The stable codes that a {@link VitniError} can have. */
export type ErrorCode =
  | "invalid_input"
  | "invalid_key"
  | "invalid_keyring"
  | "invalid_trust"
  | "malformed"
  | "too_large"
  | "async_signer"
  | "wrong_signature"
  | "unrecorded"
  | "rejected"
  | "unsupported_part";

/** What the package throws. Unless it is of a class below, an argument could not be used. */
export class VitniError extends Error {
  override readonly name = "VitniError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, detail: string, options?: { cause: unknown }) {
    super(`${code}: ${detail}`, options);
    this.code = code;
  }
}

/** A receipt that had to be valid is not. */
export class RejectedError extends VitniError {
  /** A stable word, such as `bad_signature` or `outputs_mismatch`. */
  readonly reason: string;

  constructor({ reason, detail }: Pick<Rejection, "reason"> & Partial<Rejection>) {
    super("rejected", detail ? `${reason}: ${detail}` : reason);
    this.reason = reason;
  }
}

/** An MCP transport closed with receipts that could not be signed, or that `onReceipt` did not take. */
export class UnrecordedError extends VitniError {
  /** Each is a line for the journal or, if it was never signed, its payload as JSON. */
  readonly receipts: string[];

  constructor(receipts: string[]) {
    super("unrecorded", `these receipts are not recorded: ${receipts.join(" ")}`);
    this.receipts = receipts;
  }
}

/** What a protocol function returns when it cannot use its input. */
export interface Failure {
  error: string;
}

/** @internal The protocol's functions return their errors, as its commands print them. */
export function orFailure<T>(work: () => T): T | Failure {
  try {
    return work();
  } catch (error) {
    if (error instanceof VitniError) return { error: error.code };
    throw error;
  }
}

/** @internal The Rust side throws strings of the form `code: detail`. */
export function fromRust(thrown: string): VitniError {
  const colon = thrown.indexOf(": ");
  return new VitniError(thrown.slice(0, colon) as ErrorCode, thrown.slice(colon + 2));
}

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
  | "receipt_id_must_be_absent"
  | "cost_must_be_string_int"
  | "unsupported_part"
  | "batch_too_large"
  | "kid_required"
  | "invalid_private_key"
  | "invalid_seed";

/** An argument could not be used. A receipt that fails is a verdict, never this. */
export class VitniError extends Error {
  override readonly name = "VitniError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, detail: string, options?: { cause: unknown }) {
    super(`${code}: ${detail}`, options);
    this.code = code;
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

/** @internal The Rust side throws strings of the form `code: detail`. */
export function fromRust(thrown: string): VitniError {
  const colon = thrown.indexOf(": ");
  return new VitniError(thrown.slice(0, colon) as ErrorCode, thrown.slice(colon + 2));
}

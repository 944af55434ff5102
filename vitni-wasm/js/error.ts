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

/** The Rust side throws strings of the form `code: detail`. */
export function fromRust(thrown: unknown): unknown {
  if (typeof thrown !== "string") return thrown;
  const colon = thrown.indexOf(": ");
  return new VitniError(thrown.slice(0, colon) as ErrorCode, thrown.slice(colon + 2));
}

/** Refuses what is not an object, before its members are read. */
export function requireObject(name: string, value: unknown): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new VitniError("invalid_input", `${name} is not an object`);
  }
  refuseOpaque(name, value);
}

const OPAQUE = ["Promise", "Map", "Set", "Blob", "File", "Response", "ReadableStream"];

/** As JSON each of these is `{}`, so that any two would match. */
export function refuseOpaque(name: string, value: unknown): void {
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (OPAQUE.includes(kind)) {
    throw new VitniError("invalid_input", `${name} is a ${kind}; await it, or give what it holds`);
  }
}

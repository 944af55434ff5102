// Turns JavaScript values into the bytes that the core reads.

import { VitniError } from "./error.js";

const encoder = new TextEncoder();
export const NO_BYTES = new Uint8Array();

/** A typed array costs more to allocate than a receipt does to encode, so short texts share one. */
const POOL_BYTES = 64 << 10;
let pool = NO_BYTES;

/** UTF-8 for the core, which copies it. Never hand the result to a caller: its buffer is shared. */
export function utf8(text: string): Uint8Array {
  const most = 3 * text.length;
  if (most > POOL_BYTES / 4) return encoder.encode(text);
  if (most > pool.length) pool = new Uint8Array(POOL_BYTES);
  const { written } = encoder.encodeInto(text, pool);
  const bytes = pool.subarray(0, written);
  pool = pool.subarray(written);
  return bytes;
}

/** A caller's string. Encoding would replace an unpaired surrogate, so it is refused. */
export function wellFormed(name: string, text: unknown): string {
  if (typeof text !== "string") throw new VitniError("invalid_input", `${name} is not a string`);
  if (!text.isWellFormed()) {
    throw new VitniError("invalid_input", `${name} has an unpaired surrogate`);
  }
  return text;
}

/** Unlike `instanceof`, this holds for arrays from another realm, as test runners make them. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

export function requireBytes(name: string, value: unknown): Uint8Array {
  if (isBytes(value)) return value;
  throw new VitniError("invalid_input", `${name} is not a Uint8Array`);
}

/** Text or bytes, as a file holds them. */
export function fileBytes(name: string, file: unknown): Uint8Array {
  if (typeof file === "string") return utf8(wellFormed(name, file));
  if (isBytes(file)) return file;
  throw new VitniError("invalid_input", `${name} is neither a string nor a Uint8Array`);
}

/** A value as `JSON.stringify` sends it. An unpaired surrogate stays an escape, which the core refuses. */
export function json(value: unknown): Uint8Array {
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (cause) {
    throw new VitniError("invalid_input", `the value is not JSON: ${String(cause)}`, { cause });
  }
  if (text === undefined) throw new VitniError("invalid_input", `${typeof value} is not JSON`);
  if (text.includes("null") && holdsNonFinite(value)) {
    throw new VitniError("invalid_input", "NaN and Infinity are not JSON");
  }
  return utf8(text);
}

/** `JSON.stringify` writes these as null. A replacer would find them too, at several times the cost. */
function holdsNonFinite(root: unknown): boolean {
  const waiting = [root];
  while (waiting.length > 0) {
    let value = waiting.pop();
    if (hasToJson(value)) value = value.toJSON("");
    if (typeof value === "number" || value instanceof Number) {
      if (!Number.isFinite(Number(value))) return true;
    } else if (typeof value === "object" && value !== null) {
      for (const inner of Array.isArray(value) ? value : Object.values(value)) {
        if (typeof inner !== "string") waiting.push(inner);
      }
    }
  }
  return false;
}

function hasToJson(value: unknown): value is { toJSON(key: string): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === "function";
}

export function randomKey(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(32));
}

let nonces = NO_BYTES;

/** Nonces are drawn 128 at a time, since each request for randomness takes microseconds. */
export function randomNonce(): Uint8Array {
  if (nonces.length === 0) nonces = crypto.getRandomValues(new Uint8Array(128 * 32));
  const nonce = nonces.subarray(0, 32);
  nonces = nonces.subarray(32);
  return nonce;
}

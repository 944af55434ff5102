// Encodings, all done by Node or the `canonicalize` package. A string stands for its UTF-8 bytes.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import canonicalize from "canonicalize";

export type Bytes = string | Uint8Array;

export const hex = (bytes: Bytes) => Buffer.from(bytes).toString("hex");
export const base64 = (bytes: Bytes) => Buffer.from(bytes).toString("base64");
export const base64url = (bytes: Bytes) => Buffer.from(bytes).toString("base64url");
export const sha256 = (bytes: Bytes) => createHash("sha256").update(bytes).digest();

export const hashString = (bytes: Bytes) => "u" + base64url(Buffer.from([0x12, 0x20, ...sha256(bytes)]));

export function canonical(value: unknown): string {
  const text = canonicalize(value);
  assert(text !== undefined);
  return text;
}

/** JSON text that is `depth` containers deep. */
export const nestedArrays = (depth: number) => "[".repeat(depth) + "]".repeat(depth);

// Turns JavaScript values into the bytes that the core reads.

import { invalid, isBytes, isOpaque, kindOf, wellFormed } from "./arguments.js";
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

/** Text or bytes, as a file holds them. */
export function fileBytes(name: string, file: unknown): Uint8Array {
  if (typeof file === "string") return utf8(wellFormed(name, file));
  if (isBytes(file)) return file;
  throw invalid(`${name} is neither a string nor a Uint8Array`);
}

/** The most that goes to the core in one piece, as for a file or stdin on the command line. */
const MAX_BYTES = 256 << 20;

/** Refuses before the memory is taken, since wasm never gives any back. */
export function bounded<T extends string | Uint8Array>(name: string, data: T): T {
  if (data.length <= MAX_BYTES) return data;
  throw new VitniError("too_large", `${name} is over ${MAX_BYTES >> 20} MiB`);
}

/** The same, for text or bytes that the core reads whole. */
export function wholeFile(name: string, file: unknown): Uint8Array {
  return bounded(name, fileBytes(name, typeof file === "string" ? bounded(name, file) : file));
}

/** A text file as UTF-8. PowerShell's `>` saves UTF-16. */
export function savedText(name: string, file: Uint8Array): Uint8Array {
  const mark = file[0]! * 0x100 + file[1]!;
  if (mark === 0x1f8b || mark === 0x28b5) throw invalid(`${name} is compressed; unpack it first`);
  if (mark !== 0xfffe && mark !== 0xfeff) return file;
  const decoder = new TextDecoder(mark === 0xfffe ? "utf-16le" : "utf-16be");
  return encoder.encode(decoder.decode(bounded(name, file)));
}

/** A value as `JSON.stringify` sends it. An unpaired surrogate stays an escape, which the core refuses. */
export function json(value: unknown): Uint8Array {
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (cause) {
    const why = cause instanceof RangeError ? "is too long or too deep for JSON" : "is not JSON";
    throw invalid(`the value ${why}: ${String(cause)}`, { cause });
  }
  if (text === undefined) throw invalid(`${typeof value} is not JSON`);
  const lost = lostIn(value, bounded("the value's JSON", text));
  if (lost !== undefined && isOpaque(lost)) {
    throw invalid(`a ${kindOf(lost)} is not JSON; await it, or give what it holds`);
  }
  if (lost !== undefined) throw invalid("NaN and Infinity are not JSON");
  return bounded("the value's JSON", utf8(text));
}

/** Something in `value` that its JSON, `text`, has as null or `{}` although it is neither. */
export function lostIn(value: unknown, text: string): unknown {
  if (!text.includes("null") && !text.includes("{}")) return undefined;
  return find(value, (inner) =>
    typeof inner === "number" || inner instanceof Number
      ? !Number.isFinite(Number(inner))
      : isOpaque(inner),
  );
}

/** With `JSON.rawJSON`, which newer runtimes have, a number need not be as JavaScript prints it. */
export function holdsRawJson(value: unknown): boolean {
  const { isRawJSON } = JSON as { isRawJSON?: (value: unknown) => boolean };
  return isRawJSON !== undefined && find(value, isRawJSON) !== undefined;
}

/** Looks through a value that has been stringified. A replacer would cost several times as much. */
function find(root: unknown, isWanted: (value: unknown) => boolean): unknown {
  const waiting = [root];
  while (waiting.length > 0) {
    let value = waiting.pop();
    if (hasToJson(value)) value = value.toJSON("");
    if (!Array.isArray(value) && isWanted(value)) return value;
    if (typeof value !== "object" || value === null) continue;
    for (const inner of Array.isArray(value) ? value : Object.values(value)) {
      if (inner !== null && typeof inner !== "string" && !Number.isFinite(inner))
        waiting.push(inner);
    }
  }
  return undefined;
}

export function hasToJson(value: unknown): value is { toJSON(key: string): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === "function";
}

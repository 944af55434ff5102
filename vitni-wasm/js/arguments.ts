// Refuses arguments that would be misread, before they are used.

import { VitniError } from "./error.js";

export function invalid(detail: string, options?: { cause: unknown }): VitniError {
  return new VitniError("invalid_input", detail, options);
}

/** A caller's string. Encoding would replace an unpaired surrogate, so it is refused. */
export function wellFormed(name: string, text: unknown): string {
  if (typeof text !== "string") throw invalid(`${name} is not a string`);
  if (!text.isWellFormed()) throw invalid(`${name} has an unpaired surrogate`);
  return text;
}

/** Unlike `instanceof`, this holds for values from another realm, as test runners make them. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

export function requireBytes(name: string, value: unknown): Uint8Array {
  if (isBytes(value)) return value;
  throw invalid(`${name} is not a Uint8Array`);
}

/** Whether it is an object as a literal or `JSON.parse` makes one, in any realm. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Whether it is `{}` as JSON whatever it holds, as a promise or a map is. Any two would match. */
export function isOpaque(value: unknown): boolean {
  if (typeof value !== "object" || value === null || isPlain(value)) return false;
  const isTransparent = /^(Object|Array|String|Number|Boolean|\w+\d\w*Array)$/.test(kindOf(value));
  return !isTransparent && Object.keys(value).length === 0;
}

export function requireObject(name: string, value: unknown): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw invalid(`${name} is not an object`);
  }
  if (isOpaque(value)) {
    throw invalid(`${name} is a ${kindOf(value)}; await it, or give what it holds`);
  }
}

/**
 * Options reach the core as JSON, which leaves out functions and inherited members. The checks that
 * those ask for would not be made. Only `callbacks` are functions.
 */
export function requireOptions(name: string, options: unknown, callbacks: string[] = []): void {
  requireObject(name, options);
  if (!isPlain(options)) throw invalid(`${name} is not a plain object; copy its members into one`);
  for (const member in options) {
    const type = typeof options[member];
    if (callbacks.includes(member)) {
      if (type !== "function" && type !== "undefined") throw invalid(`${member} is not a function`);
    } else if (type === "function" || type === "symbol") {
      const known = callbacks.length > 0 ? `; the callbacks are ${callbacks.join(", ")}` : "";
      throw invalid(`${member} is a ${type}, not a value${known}`);
    }
  }
}

/** JSON would leave out a member that is undefined. As null, the core can refuse the member. */
export function withNulls<T extends object>(options: T): T {
  if (!isPlain(options) || !Object.values(options).includes(undefined)) return options;
  return Object.fromEntries(Object.entries(options).map(([name, it]) => [name, it ?? null])) as T;
}

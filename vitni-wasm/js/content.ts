// Inputs and outputs on their way to the core, and receipts on their way into outputs.

import { invalid, isBytes, kindOf, requireObject, wellFormed } from "./arguments.js";
import { NO_BYTES, hasToJson, holdsRawJson, json, wholeFile } from "./bytes.js";
import type { Binding } from "./types.js";

/** The member in which a receipt travels. */
export const RECEIPT_META_KEY = "dev.vitni/receipt";

const HOLDERS = { mcp: "_meta", a2a: "metadata", local: undefined };

/** Puts a signed receipt where its binding carries one in `output`, and returns `output`. */
export function attachReceipt<Output extends object>(
  binding: Binding,
  output: Output,
  signed: string,
): Output {
  requireObject("the output", output);
  if (!Object.hasOwn(HOLDERS, binding)) throw invalid("the binding is not mcp, a2a or local");
  if (hasToJson(output) || !Object.isExtensible(output)) {
    throw invalid(
      "the output is frozen or has toJSON, so it cannot carry a receipt; copy it first",
    );
  }
  const name = HOLDERS[binding];
  const holder = (name && (output as Record<string, unknown>)[name]) ?? {};
  requireObject(`the output's ${name}`, holder);
  // The holder is copied, since one constant often serves many results.
  const added = { ...holder, [RECEIPT_META_KEY]: wellFormed("the signed receipt", signed) };
  return Object.assign(output, name ? { [name]: added } : added);
}

/** @internal Options as JSON, then their inputs and their outputs, which the core takes apart from them. */
export function splitContent(options: {
  method?: string;
  inputs?: unknown;
  outputs?: unknown;
}): [options: Uint8Array, inputs: Uint8Array, outputs: Uint8Array] {
  const mayBeA2a = String(options.method ?? "a2a:").startsWith("a2a:");
  const encode = (name: "inputs" | "outputs"): [form: string | null, bytes: Uint8Array] => {
    if (!(name in options)) return [null, NO_BYTES];
    // An MCP call may have no arguments. Anywhere else, undefined must not turn a comparison off.
    const given = options[name] ?? null;
    const content = kindOf(given) === "ArrayBuffer" ? new Uint8Array(given as ArrayBuffer) : given;
    if (typeof content === "string" || isBytes(content)) return ["bytes", wholeFile(name, content)];
    const bytes = json(mayBeA2a ? partsOnTheWire(content) : content);
    return [holdsRawJson(content) ? "value with raw JSON" : "value", bytes];
  };
  const [[inputs, inputBytes], [outputs, outputBytes]] = [encode("inputs"), encode("outputs")];
  return [json({ ...options, inputs, outputs }), inputBytes, outputBytes];
}

interface SdkPart {
  content?: { $case?: string; value?: unknown };
}

/** @internal The A2A 1.0 SDK holds a part as `{content: {$case, value}}`, and sends it as `{[$case]: value}`. */
export function partsOnTheWire(holder: unknown): unknown {
  const parts = (holder as { parts?: unknown } | null | undefined)?.parts;
  if (!Array.isArray(parts)) return holder;
  const onTheWire = (part: SdkPart | null): unknown => {
    const { content, ...rest } = part ?? {};
    if (typeof content?.$case !== "string") return part;
    // Otherwise one content would overwrite the other, and a reader might show the one not hashed.
    if (content.$case in rest) return {};
    return {
      ...rest,
      [content.$case]: isBytes(content.value) ? base64(content.value) : content.value,
    };
  };
  return { ...(holder as object), parts: parts.map(onTheWire) };
}

function base64(bytes: Uint8Array): string {
  // A multiple of three, so that the pieces join without padding.
  const PIECE = 3 << 10;
  let text = "";
  for (let at = 0; at < bytes.length; at += PIECE) {
    text += btoa(String.fromCharCode(...bytes.subarray(at, at + PIECE)));
  }
  return text;
}

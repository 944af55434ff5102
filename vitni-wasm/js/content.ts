// Inputs and outputs on their way to the core, and receipts on their way into outputs.

import { partsOnTheWire } from "./a2a-sdk.js";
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

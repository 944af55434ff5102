// The A2A 1.0 SDK holds some values in another form than it sends them. The core reads what is sent.

import { isBytes, isPlain } from "./arguments.js";

interface Choice {
  $case?: string;
  value?: unknown;
}

interface SdkPart {
  content?: Choice;
}

/** The SDK holds a part as `{content: {$case, value}}`, and sends it as `{[$case]: value}`. */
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

/** The members that lead from an event to its artifacts and messages. */
const HOLDERS = ["task", "message", "statusUpdate", "artifactUpdate", "status", "artifact"];

/** The SDK holds an event of a stream as `{payload: {$case, value}}`. */
export function eventOnTheWire(event: unknown): unknown {
  const { payload, ...rest } = Object(event) as { payload?: Choice };
  const isChoice = typeof payload?.$case === "string" && Object.keys(rest).length === 0;
  return withPartsOnTheWire(isChoice ? { [payload.$case!]: payload.value } : event, 3);
}

/** `depth` is how many objects may lie between `value` and a message, as in `task.status.message`. */
function withPartsOnTheWire(value: unknown, depth: number): unknown {
  if (depth === 0 || !isPlain(value)) return partsOnTheWire(value);
  const copy = { ...value };
  for (const name of HOLDERS) copy[name] = withPartsOnTheWire(copy[name], depth - 1);
  if (Array.isArray(copy["artifacts"])) copy["artifacts"] = copy["artifacts"].map(partsOnTheWire);
  return partsOnTheWire(copy);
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

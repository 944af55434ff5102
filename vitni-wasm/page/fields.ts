// The fields of one receipt.

import type { Cost, ValidVerdict } from "../js/generated.js";
import { type Child, element } from "./dom.js";
import { count, dollars, grouped } from "./words.js";

const LABELS = new Map([
  ["performer_id", "Performer"],
  ["method", "Method"],
  ["status", "Status"],
  ["reason", "Reason"],
  ["ts", "Time"],
  ["cost", "Cost"],
  ["requester_id", "Requester"],
  ["inputs_hash", "Input hash"],
  ["outputs_hash", "Output hash"],
  ["parent_receipt_hash", "Parent"],
  ["parent_performer_id", "Parent’s performer"],
  ["action_ref", "Token hash"],
]);

const MAX_FIELDS = 100;

interface Decoded {
  receipt_id: string;
  header: Record<string, unknown>;
  payload: Record<string, unknown>;
}

/** `decoded` is the receipt's id, header and payload, as JSON text. */
export function fields(decoded: string, verdict: ValidVerdict | null): HTMLElement {
  const { receipt_id, header, payload }: Decoded = JSON.parse(decoded);
  const selfReported = verdict?.self_reported_fields ?? [];
  const shown = (value: unknown) =>
    typeof value === "string" ? value : JSON.stringify(value ?? null);
  const field = (label: string, value: string, mark?: Child) => [
    element("dt", label),
    element(
      value.startsWith("uEi") || value.startsWith("{") ? "dd.code" : "dd",
      element("bdi", value),
      mark,
    ),
  ];
  const member = (label: string, name: string) => {
    let value = shown(payload[name]);
    if (name === "cost" && isCost(payload[name])) value = cost(payload[name]);
    if (verdict && name === "status") value = verdict.status;
    return field(
      label,
      value,
      selfReported.includes(name) && element("span.badge.own", "self-reported"),
    );
  };
  const main = [...LABELS].filter(([name]) => (payload[name] ?? null) !== null);
  const others = Object.keys(payload).filter((name) => !main.some(([listed]) => listed === name));
  const more = others.slice(0, MAX_FIELDS).flatMap((name) => member(name, name));
  return element(
    "div",
    element(
      "dl.fields",
      ...main.flatMap(([name, label]) => member(label, name)),
      ...field("Key", `${shown(header["kid"])} (${shown(header["alg"])})`),
      ...field("Receipt id", receipt_id),
    ),
    element(
      "details",
      element("summary", count(others.length, "more field")),
      element("dl.fields", ...more),
    ),
  );
}

/** A rejected receipt can hold anything. */
function isCost(value: unknown): value is Cost {
  const { tokens, usd_micros, wall_ms, rail_ref } = Object(value);
  const isAmount = (amount: unknown) => typeof amount === "string" && /^\d+$/.test(amount);
  return (
    [tokens, usd_micros, wall_ms].every(isAmount) &&
    (rail_ref === null || typeof rail_ref === "string")
  );
}

function cost({ usd_micros, tokens, wall_ms, rail_ref }: Cost): string {
  const parts = [dollars(usd_micros), count(tokens, "token"), `${grouped(wall_ms)} ms`];
  return (rail_ref === null ? parts : [...parts, `payment ${rail_ref}`]).join(" · ");
}

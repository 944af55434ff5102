// One receipt: what is wrong with it, its checks, its fields, and comparing files with it.

import type { Receipt, Unverified, Verified } from "../js/index.js";
import { ask } from "./ask.js";
import { type Child, element, fill, onFiles } from "./dom.js";
import type { Detail, ReceiptKey, Side } from "./model.js";
import { count, dollars, explain, grouped } from "./words.js";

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

export function drawDetail(key: ReceiptKey, detail: Detail): Child[] {
  const { verdict, decoded, state, source } = detail;
  const method = decoded?.payload["method"];
  const states = {
    valid: "Verified",
    invalid: verdict.valid ? "Not counted" : "Rejected",
    left: "Not counted",
  };
  const heading = element(
    "h2",
    element("bdi", typeof method === "string" ? method : "Not a receipt"),
  );
  const isComparable = verdict.valid || verdict.reason === "outputs_mismatch";
  return [
    element("div.title", heading, element(`span.badge.${state}`, states[state])),
    element("p.note", source),
    ...problems(detail),
    verdict.valid && element("h3", "Checks"),
    verdict.valid &&
      element(
        "ul.checks",
        ...verdict.checks_performed.map((check) => element("li.passed", explain(check).title)),
        verdict.log && element("li.passed", logged(verdict.log)),
        ...verdict.caveats.slice(0, MAX_FIELDS).map((code) => element("li", explain(code).title)),
      ),
    isComparable &&
      element("div.comparisons", comparison(key, "inputs"), comparison(key, "outputs")),
    decoded &&
      element("h3", verdict.valid ? "What the performer signed" : "What it says, unverified"),
    decoded && fields(decoded, detail),
  ];
}

function problems({ findings, state, verdict }: Detail): HTMLElement[] {
  const boxes = findings.map(({ isNote, reason, detail }) => {
    const { title, meaning } = explain(reason);
    const particulars = element("p.particulars", `${reason}: ${detail}`);
    return element(
      `div.problem.${isNote ? "left" : "invalid"}`,
      element("b", title),
      element("p", meaning),
      particulars,
    );
  });
  if (state === "left" && verdict.valid) {
    const why =
      "This receipt verifies, but one above it in its tree does not, so its cost is in no total.";
    boxes.push(element("div.problem.left", element("b", "Not counted"), element("p", why)));
  }
  return boxes;
}

function fields({ receipt_id, header, payload }: Unverified, { verdict }: Detail): HTMLElement {
  const selfReported = verdict.valid ? verdict.self_reported_fields : [];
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
    if (verdict.valid && name === "status") value = verdict.status;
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

function logged({ origin, index, time, witnesses }: NonNullable<Verified["log"]>): string {
  const details = [`Entry ${grouped(index)} of the log ${origin}`, time && `logged by ${time}`];
  return [...details, witnesses > 0 && `witnesses: ${witnesses}`].filter(Boolean).join(", ");
}

/** A rejected receipt can hold anything. */
function isCost(value: unknown): value is Receipt["cost"] {
  const { tokens, usd_micros, wall_ms, rail_ref } = Object(value);
  const isAmount = (amount: unknown) => typeof amount === "string" && /^\d+$/.test(amount);
  return (
    [tokens, usd_micros, wall_ms].every(isAmount) &&
    (rail_ref === null || typeof rail_ref === "string")
  );
}

function cost({ usd_micros, tokens, wall_ms, rail_ref }: Receipt["cost"]): string {
  const parts = [dollars(usd_micros), count(tokens, "token"), `${grouped(wall_ms)} ms`];
  return (rail_ref === null ? parts : [...parts, `payment ${rail_ref}`]).join(" · ");
}

function comparison(key: ReceiptKey, side: Side): HTMLElement {
  const noun = side === "inputs" ? "input" : "output";
  const outcome = Object.assign(element("p", "or drop it here"), { role: "status" });
  const input = Object.assign(element("input"), { type: "file", hidden: true });
  const zone = element(
    `div.comparison.${side}`,
    element("button", `Compare an ${noun} file…`),
    input,
    outcome,
  );
  const show = (state: string, text: string) => (fill(outcome, text).className = state);
  onFiles(zone, async ([file]) => {
    if (!file) return;
    try {
      const verdict = await ask("compare", key, side, file);
      if (verdict.valid) show("valid", `✓ ${file.name} is the ${noun} that was signed for.`);
      else
        show("invalid", `✕ ${file.name}: ${explain(verdict.reason).meaning} (${verdict.detail})`);
    } catch (error) {
      show("invalid", `${file.name} could not be compared: ${(error as Error).message}`);
    }
  });
  return zone;
}

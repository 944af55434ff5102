// The verdict at the top of the page.

import { type Child, element, fill, find } from "./dom.js";
import type { Item, Note } from "./items.js";
import type { Summary } from "./model.js";
import { HINTS, count, dollars, grouped } from "./words.js";

const MARKS = { valid: "✓", invalid: "✕", left: "!", busy: "…" };
const MAX_FILES_NAMED = 5;
const banner = find("#verdict");
const progress = find<HTMLProgressElement>("#progress");

export function showBanner(state: keyof typeof MARKS, title: string, text: string): void {
  banner.className = `card ${state}`;
  banner.hidden = false;
  progress.hidden = state !== "busy";
  progress.value = 0;
  fill(find("#verdict-mark"), MARKS[state]);
  fill(find("#verdict-title"), title);
  fill(find("#verdict-text"), text);
  fill(find("#warnings"));
  fill(find("#figures"));
  if (state !== "busy") find(".headline").scrollIntoView({ block: "nearest" });
}

export function showProgress(done: number): void {
  progress.value = Math.max(progress.value, done);
}

export function hideBanner(): void {
  banner.hidden = true;
}

export function showVerdict(summary: Summary, notes: Map<Item, Note>): void {
  const { receipts, failed } = summary.totals;
  const unread = [...notes.values()].filter((note) => note.tone === "invalid").length;
  if (!summary.valid) {
    const counted = `${count(receipts, "receipt")} counted, and ${grouped(summary.left_out)} left out of every total.`;
    showBanner("invalid", `Not verified: ${count(summary.findings, "problem")}`, counted);
  } else if (unread > 0) {
    const text = `The other files hold ${count(receipts, "receipt")} and no problem.`;
    showBanner("left", `Not verified: ${count(unread, "file")} could not be read`, text);
  } else {
    const failures = failed > 0 ? ` Note that ${count(failed, "call")} did not succeed.` : "";
    const title =
      receipts === 1 ? "The receipt verifies" : `All ${grouped(receipts)} receipts verify`;
    showBanner("valid", title, `Signed by keys that you trust, and unchanged since.${failures}`);
  }
  fill(find("#warnings"), ...warnings(summary, notes).map((text) => element("li", text)));
  fill(find("#figures"), ...figures(summary));
}

function warnings(summary: Summary, notes: Map<Item, Note>): string[] {
  const { unchecked_proofs: unchecked, gaps } = summary;
  const files = [...notes].filter(([, note]) => note.tone !== "plain");
  const more = files.length - MAX_FILES_NAMED;
  const proofs = `${count(unchecked, "proof")} ${unchecked === 1 ? "was" : "were"} not checked`;
  return [
    ...files.slice(0, MAX_FILES_NAMED).map(([{ name }, { text }]) => about(name, text)),
    more > 0 && `The list below has ${count(more, "more such file")}.`,
    unchecked > 0 &&
      `${proofs}, since no log is trusted. Add the log’s vkey under “Logs and demands”.`,
    gaps > 0 &&
      `The journals have ${count(gaps, "gap")}, where a receipt names one before it that is not here.`,
    ...summary.hints.map((hint) => HINTS[hint]),
    ...summary.warnings,
  ].filter((text) => text !== false);
}

function about(name: string, text: string): string {
  return text.includes(name) ? text : `${name}: ${text}.`;
}

function figures(summary: Summary): Child[] {
  const { totals, proved, withdrawn_usd_micros, reversed_usd_micros } = summary;
  const figure = (label: string, value: string, ...remarks: (string | false)[]) =>
    element(
      "div",
      element("dt", label),
      element("dd", value),
      element("dd.note", remarks.filter(Boolean).join("; ")),
    );
  const part = (micros: string, fate: string) => micros !== "0" && `${dollars(micros)} ${fate}`;
  const isLogged = proved > 0 && proved === totals.receipts;
  const level = proved > 0 ? `${grouped(proved)} at L2, proved to be in a log` : "signatures only";
  return [
    figure("Counted", grouped(totals.receipts), `in ${count(summary.trees, "tree")}`),
    totals.receipts > 0 &&
      figure("Level", isLogged ? "L2" : "L1", isLogged ? "proved to be in a log" : level),
    figure("Results compared", grouped(summary.outputs_compared), `of ${grouped(totals.receipts)}`),
    figure("Tokens", grouped(totals.tokens), "self-reported"),
    figure(
      "Cost",
      dollars(totals.usd_micros),
      "self-reported",
      part(withdrawn_usd_micros, "withdrawn"),
      part(reversed_usd_micros, "reversed"),
    ),
  ];
}

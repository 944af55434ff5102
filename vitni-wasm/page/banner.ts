// The verdict at the top of the page.

import { element, fill, find } from "./dom.js";
import type { Summary } from "./model.js";
import { count, dollars, grouped } from "./words.js";

const MARKS = { valid: "✓", invalid: "✕", left: "!", busy: "…" };
const banner = find("#verdict");
export const progress = find<HTMLProgressElement>("#progress");

export function showBanner(state: keyof typeof MARKS, title: string, text: string): void {
  banner.className = `card ${state}`;
  banner.hidden = false;
  progress.hidden = state !== "busy";
  progress.value = 0;
  fill(find("#verdict-mark"), MARKS[state]);
  fill(find("#verdict-title"), title);
  fill(find("#verdict-text"), text);
  fill(find("#figures"));
}

export function hideBanner(): void {
  banner.hidden = true;
}

export function showVerdict(summary: Summary): void {
  const { valid, receipts, left_out, findings, notOk, totals } = summary;
  if (valid) {
    const failures = notOk > 0 ? ` Note that ${count(notOk, "call")} did not succeed.` : "";
    const title =
      receipts === 1 ? "The receipt verifies" : `All ${grouped(receipts)} receipts verify`;
    showBanner("valid", title, `Signed by keys that you trust, and unchanged since.${failures}`);
  } else {
    const counted = `${count(receipts, "receipt")} counted, and ${grouped(left_out)} left out of every total.`;
    showBanner("invalid", `Not verified: ${count(findings, "problem")}`, counted);
  }
  const figure = (label: string, value: string, isOwnWord = false) => {
    const mark = isOwnWord && element("span.badge.own", "self-reported");
    return element("div", element("dt", label, mark), element("dd", value));
  };
  fill(
    find("#figures"),
    figure("Counted", `${grouped(receipts)} in ${count(summary.trees, "tree")}`),
    figure("Results compared", `${grouped(summary.outputsCompared)} of ${grouped(receipts)}`),
    summary.proved > 0 && figure("Proved to be in a log", grouped(summary.proved)),
    figure("Cost", dollars(totals.usd_micros), true),
    figure("Tokens", grouped(totals.tokens), true),
  );
}

// Wires the page together.

import { ask, onProgress } from "./ask.js";
import { hideBanner, progress, showBanner, showVerdict } from "./banner.js";
import { drawDetail } from "./detail.js";
import { element, fill, find } from "./dom.js";
import { List } from "./list.js";
import type { Row, Summary, Tampering, View } from "./model.js";
import { Source } from "./source.js";

const VIEW_NOTES: Partial<Record<View, string>> = {
  trees: "Each call is drawn under the one that it names as its cause.",
  timeline: "Counted receipts, in UTC by each performer’s own clock.",
  costs: "What each performer says that its counted receipts cost.",
};

const inputs = find<HTMLDetailsElement>("#inputs");
const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
const tamperings = [...document.querySelectorAll<HTMLElement>("[data-tamper]")];
// If a second file replaced the first, a fault in the first would go out of sight.
const receipts = new Source(find("#receipts"), changed, true);
const keyring = new Source(find("#keyring"), changed);
const trust = new Source(find("#trust"), changed);
const witnesses = find<HTMLInputElement>("#witnesses");
const requireLog = find<HTMLInputElement>("#require-log");
const findings: List = new List(find("#findings"), (row, isOpened) => open(row, isOpened, rows));
const rows: List = new List(find("#rows"), (row, isOpened) => open(row, isOpened, findings));

let summary: Summary | undefined;
/** Counts changes of input, so that an answer to earlier input is never shown. */
let generation = 0;

function forget(): void {
  generation++;
  summary = undefined;
  find("#results").hidden = true;
  fill(find("#detail"));
  fill(find("#inputs-summary"));
  hideBanner();
}

function changed(isComplete: boolean): void {
  forget();
  find("#tamper").hidden = true;
  if (isComplete && receipts.files("").length > 0 && keyring.files("").length > 0) verify();
}

async function verify(): Promise<void> {
  forget();
  const mine = generation;
  const isSample = !find("#tamper").hidden;
  const files = receipts.files(isSample ? "sample" : "pasted");
  const [keys, ...moreKeys] = keyring.files(isSample ? "the sample’s keys" : "pasted keys");
  const [logs, ...moreLogs] = trust.files("logs");
  find("#intro").hidden = true;
  if (files.length === 0) return cannotCheck("Paste or drop some receipts.");
  if (!keys) return cannotCheck("Paste or drop a keyring. A receipt cannot vouch for its own key.");
  // The file that went unread might be the one that revokes a key.
  if (moreKeys.length > 0) return cannotCheck("Give one keyring file, not several.");
  if (moreLogs.length > 0) return cannotCheck("Give one file of trusted logs, not several.");

  showBanner("busy", "Verifying…", "");
  try {
    const answer = await ask("audit", {
      receipts: files,
      keyring: keys,
      trust: logs,
      witnesses: Number(witnesses.value),
      requireLog: requireLog.checked,
    });
    if (mine !== generation) return;
    if (answer.receipts + answer.left_out === 0)
      return cannotCheck("There are no receipts in that input.");
    fill(find("#inputs-summary"), [...files, keys].map((file) => file.name).join(", "));
    showResults(answer);
  } catch (error) {
    if (mine === generation) cannotCheck((error as Error).message);
  }
}

function cannotCheck(why: string): void {
  showBanner(
    "left",
    "Nothing was checked",
    why
      .replace(/^invalid_keyring/, "The keyring cannot be used")
      .replace(/^invalid_trust/, "The trusted logs cannot be used"),
  );
  inputs.open = true;
}

function showResults(answer: Summary): void {
  summary = answer;
  showVerdict(answer);
  // Folding the inputs away would otherwise drop the keyboard's place.
  if (!find("#tamper").contains(document.activeElement)) find("#verdict").focus();
  inputs.open = false;
  find("#results").hidden = false;
  find("#findings-card").hidden = answer.rows.findings === 0;
  fill(find("#findings-title"), answer.valid ? "Worth a look" : "What is wrong");
  fill(find("#caveats"), ...answer.caveats.map((caveat) => element("li", caveat)));
  findings.show("findings", answer.rows.findings);
  showView(tabs[0]!);
  (answer.valid ? rows : findings).select(0);
}

function showView(chosen: HTMLElement): void {
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
  }
  const view = chosen.dataset["view"] as View;
  find("#panel").setAttribute("aria-labelledby", chosen.id);
  fill(find("#view-note"), VIEW_NOTES[view]);
  rows.show(view, summary?.rows[view] ?? 0);
}

async function open(row: Row, isOpened: boolean, otherList: List): Promise<void> {
  if (row.kind === "cost") return;
  const mine = generation;
  const detail = await ask("detail", row.key);
  if (mine !== generation) return;
  otherList.deselect();
  const panel = fill(
    find("#detail"),
    ...(detail
      ? drawDetail(row.key, detail)
      : [row.kind === "finding" && element("p", row.detail)]),
  );
  // On a narrow screen the panel is below the lists, out of sight.
  if (isOpened && panel.offsetLeft === find(".views").offsetLeft) panel.focus();
}

async function showSample(tampering: Tampering): Promise<void> {
  const sample = await ask("sample", tampering).catch((error: Error) => cannotCheck(error.message));
  if (!sample) return;
  receipts.set(sample.receipts);
  keyring.set(sample.keyring);
  find("#tamper").hidden = false;
  for (const button of tamperings)
    button.ariaPressed = String(button.dataset["tamper"] === tampering);
  await verify();
}

onProgress((fraction) => (progress.value = fraction));
find("#verify").onclick = verify;
find("#sample").onclick = () => showSample("none");
for (const demand of [witnesses, requireLog]) demand.oninput = forget;
find("#clear").onclick = () => {
  [witnesses.value, requireLog.checked] = ["0", false];
  for (const source of [receipts, keyring, trust]) source.set("");
  find("#intro").hidden = false;
  changed(false);
};
for (const button of tamperings)
  button.onclick = () => showSample(button.dataset["tamper"] as Tampering);
tabs.forEach((tab, index) => {
  tab.onclick = () => showView(tab);
  tab.onkeydown = ({ key }) => {
    const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    const next = tabs.at((index + step) % tabs.length)!;
    if (step === 0) return;
    showView(next);
    next.focus();
  };
});

// A file that misses its box would otherwise replace the page.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop" && !(event.target as Element).closest(".source, .comparison"))
      inputs.open = true;
  });
}

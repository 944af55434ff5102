// Wires the page together: any change to the items or the demands starts a new check.

import { hideBanner, showBanner, showProgress, showVerdict } from "./banner.js";
import { Check } from "./check.js";
import { find, findAll } from "./dom.js";
import { demands, emptyBoxes, listen, resetDemands } from "./inputs.js";
import { Items } from "./items.js";
import { Results } from "./results.js";
import { SAMPLE_KEYRING, type Tampering, sample } from "./sample.js";

const inputs = find<HTMLDetailsElement>("#inputs");
const tamperBar = find("#tamper");
const items = new Items(recheck);
let check: Check | undefined;
let results: Results | undefined;

function forget(): void {
  check?.stop();
  results?.close();
  check = results = undefined;
  hideBanner();
}

async function recheck(): Promise<void> {
  forget();
  items.draw();
  const isEmpty = items.all.length === 0;
  [find("#intro").hidden, find("#loaded").hidden] = [!isEmpty, isEmpty];
  if (isEmpty) {
    [inputs.open, tamperBar.hidden] = [true, true];
    return;
  }

  const mine = (check = new Check());
  showBanner("busy", "Verifying…", "");
  try {
    const summary = await mine.run(items.all, demands(), showProgress);
    if (mine !== check) return;
    items.draw(mine.notes);
    showVerdict(summary, mine.notes);
    results = new Results(mine.keeper, summary);
    // Someone who is still typing or trying settings keeps their place.
    if (document.activeElement?.closest("#options, #tamper")) return;
    inputs.open = findAll("button.add").some((add) => !add.hidden);
    find("#verdict").focus();
  } catch (error) {
    if (mine !== check) return;
    items.draw(mine.notes);
    cannotCheck((error as Error).message);
  }
}

function cannotCheck(why: string): void {
  forget();
  inputs.open = true;
  showBanner("left", "Nothing was checked", why);
}

function startAfresh(): void {
  items.clear();
  resetDemands();
  tamperBar.hidden = true;
}

/** Nothing of the user's joins the sample, whose keys must not vouch for real receipts. */
function withoutSample(): Items {
  if (!tamperBar.hidden) startAfresh();
  return items;
}

function showSample(tampering: Tampering): void {
  startAfresh();
  tamperBar.hidden = false;
  for (const button of findAll("[data-tamper]"))
    button.ariaPressed = String(button.dataset["tamper"] === tampering);
  items.add("receipts", [{ name: "sample-bundle.json", blob: new Blob([sample(tampering)]) }]);
  items.add("keyring", [{ name: "sample-keys.json", blob: new Blob([SAMPLE_KEYRING]) }]);
}

listen({
  add: (role, files) => withoutSample().add(role, files),
  paste: (role, text) => withoutSample().paste(role, text),
  fail: cannotCheck,
});
for (const demand of findAll(".demands input")) demand.oninput = recheck;
find("#sample").onclick = () => showSample("none");
for (const button of findAll("[data-tamper]"))
  button.onclick = () => showSample(button.dataset["tamper"] as Tampering);
find("#clear").onclick = () => {
  startAfresh();
  emptyBoxes();
  recheck();
};

// The panel for one receipt: what is wrong with it, its checks, its content and its fields.

import type { LogPlace, ValidVerdict } from "../js/generated.js";
import { type Compared, comparison } from "./compare.js";
import { contents } from "./content.js";
import { type Child, element, fill, find, narrow } from "./dom.js";
import { fields } from "./fields.js";
import type { Detail, Remark } from "./model.js";
import type { Thread } from "./thread.js";
import { HINTS, dollars, explain, grouped, headline } from "./words.js";

const MAX_CAVEATS = 100;
const panel = find("#detail");
/** On a narrow screen, this leads back to the list that the receipt was opened from. */
const back = element("button.back", "↑ Back");

export class DetailPanel {
  readonly #keeper: Thread;
  /** By row and side: how the last file that was compared came out. */
  readonly #compared = new Map<string, Compared>();
  #row: number | undefined;

  constructor(keeper: Thread) {
    this.#keeper = keeper;
  }

  async showReceipt(row: number, isOpened: boolean): Promise<void> {
    this.#row = row;
    await this.#draw(row);
    if (this.#row === row) bringIntoSight(isOpened);
  }

  /** Shows a finding that is about no receipt that could be read. */
  showRemark(remark: Remark, isOpened: boolean): void {
    this.#row = undefined;
    fill(panel, back, problem(remark));
    bringIntoSight(isOpened);
  }

  async #draw(row: number): Promise<void> {
    const detail = await this.#keeper.ask("detail", row);
    if (this.#row !== row) return;
    const { entry, verdict, decoded } = detail;
    const sides = (["inputs", "outputs"] as const).map((side) => {
      const [key, receipt] = [`${row} ${side}`, { keeper: this.#keeper, row, verdict: verdict! }];
      const onCompared = async (compared: Compared) => {
        this.#compared.set(key, compared);
        await this.#draw(row);
        const zone = panel.querySelector(`.comparison.${side}`);
        zone?.querySelector("button")!.focus();
        zone?.scrollIntoView({ block: "nearest" });
      };
      const compared = this.#compared.get(key);
      return { side, compared, zone: verdict && comparison(receipt, side, compared, onCompared) };
    });
    const differing = sides.filter((it) => it.compared?.tone === "invalid").map((it) => it.side);
    fill(
      panel,
      back,
      element("div.title", title(detail), standing(detail)),
      element("p.note", entry.source),
      ...detail.remarks.map(problem),
      verdict && !entry.reason && !detail.is_rooted && uncounted(),
      ...contents(detail.contents),
      verdict && element("h3", "Checks"),
      verdict && checks(verdict, detail.remarks, differing),
      verdict && element("div.comparisons", ...sides.map(({ zone }) => zone)),
      decoded && element("h3", verdict ? "What the performer signed" : "What it says, unverified"),
      decoded && fields(decoded, verdict),
    );
  }
}

/** On a narrow screen the panel is below the lists, so opening a receipt goes to the panel's top. */
function bringIntoSight(isOpened: boolean): void {
  panel.scrollTop = 0;
  const list = document.activeElement?.closest<HTMLElement>(".list") ?? find("#filter-search");
  back.onclick = () => list.focus();
  if (!isOpened || !narrow.matches) return;
  panel.focus({ preventScroll: true });
  panel.scrollIntoView({ block: "start" });
}

function title({ entry }: Detail): HTMLElement {
  return element("h2", element("bdi", entry.statement?.method ?? "Not a receipt"));
}

function standing({ entry, verdict, is_rooted }: Detail): HTMLElement {
  if (verdict && is_rooted) return element("span.badge.valid", `Verified, ${verdict.level}`);
  return element(
    `span.badge.${entry.reason ? "invalid" : "left"}`,
    verdict ? "Not counted" : "Rejected",
  );
}

function problem(remark: Remark): HTMLElement {
  const { is_note, reason, detail, source, usd_micros, hint } = remark;
  const money = usd_micros && ` This concerns ${dollars(usd_micros)}.`;
  return element(
    `div.problem.${is_note ? "left" : "invalid"}`,
    element("b", headline(remark)),
    element("p", explain(reason).meaning, money),
    hint && element("p", HINTS[hint]),
    element("p.particulars", `${source}: ${reason}: ${detail}`),
  );
}

function uncounted(): HTMLElement {
  const why =
    "This receipt verifies, but one above it in its tree does not, so its cost is in no total.";
  return element("div.problem.left", element("b", "Not counted"), element("p", why));
}

/** `differing` has the sides on which a file was compared and differs. */
function checks(verdict: ValidVerdict, remarks: Remark[], differing: string[]): HTMLElement {
  const failed = ["inputs", "outputs"].filter(
    (side) => differing.includes(side) || remarks.some((it) => it.reason === `${side}_mismatch`),
  );
  const caveats = verdict.caveats.filter(
    (code) => !failed.some((side) => code === `${side}_not_compared`),
  );
  const items: Child[] = [
    ...verdict.checks_performed.map((check) => element("li.passed", explain(check).title)),
    verdict.log && element("li.passed", logged(verdict.log)),
    ...failed.map((side) =>
      element("li.failed", `${explain(`${side}_mismatch`).title} in one copy`),
    ),
    ...caveats.slice(0, MAX_CAVEATS).map((code) => element("li", explain(code).title)),
  ];
  return element("ul.checks", ...items);
}

function logged({ origin, index, time, witnesses }: LogPlace): string {
  const details = [`Entry ${grouped(index)} of the log ${origin}`, time && `logged by ${time}`];
  return [...details, witnesses > 0 && `witnesses: ${witnesses}`].filter(Boolean).join(", ");
}

// The views of a finished check. They share one set of filters and one selected receipt.

import { drawAxis } from "./axis.js";
import { DetailPanel } from "./detail.js";
import { element, fill, find, findAll } from "./dom.js";
import { filters, isFiltered, narrowTo, offerChoices, onFilter } from "./filters.js";
import { List } from "./list.js";
import type { GroupField, Period, Remark, Row, Selection, Summary, View } from "./model.js";
import { callRow, remarkRow, timeRow, treeRow } from "./rows.js";
import type { Thread } from "./thread.js";
import { drawTotals } from "./totals.js";
import { count, dollars, grouped } from "./words.js";

type ListTab = "trees" | "calls" | "timeline";
type Tab = ListTab | "totals";

const TABS: Tab[] = ["trees", "calls", "timeline", "totals"];
const order = find<HTMLSelectElement>("#order");

export class Results {
  readonly #keeper: Thread;
  readonly #panel: DetailPanel;
  readonly #remarks: List<Remark>;
  readonly #lists: Record<ListTab, List<Row>>;
  #tab: Tab = "trees";
  #period: Period = [0, 0];
  #selectedRow: number | null = null;
  #filtering: "idle" | "busy" | "outdated" = "idle";

  constructor(keeper: Thread, summary: Summary) {
    this.#keeper = keeper;
    this.#panel = new DetailPanel(keeper);
    this.#remarks = new List(find("#findings"), {
      fetch: (from, to) => keeper.ask("remarks", from, to),
      draw: remarkRow,
      onSelect: (remark, isOpened) => this.#openRemark(remark, isOpened),
    });
    this.#lists = {
      trees: this.#list("trees", treeRow),
      calls: this.#list("calls", callRow),
      timeline: this.#list("timeline", (row) => timeRow(row, this.#period)),
    };
    this.#listen();
    this.#start(summary);
  }

  close(): void {
    find("#results").hidden = true;
    for (const list of [this.#remarks, ...Object.values(this.#lists)]) list.close();
    for (const stale of findAll("#detail, #totals, #selection")) fill(stale);
  }

  async #start({ valid, findings, remarks, caveats }: Summary): Promise<void> {
    await offerChoices(this.#keeper);
    const notes = remarks > findings && count(remarks - findings, "note");
    const titles = [
      !valid && "What is wrong",
      notes && `${valid ? "Worth a look:" : "and"} ${notes}`,
    ];
    fill(find("#findings-title"), titles.filter(Boolean).join(", "));
    fill(find("#caveats"), ...caveats.map((caveat) => element("li", caveat)));
    [find("#results").hidden, find("#findings-card").hidden] = [false, remarks === 0];
    this.#remarks.reset(remarks);
    this.#show("trees");
    await this.#filter();
    (valid ? this.#lists.trees : this.#remarks).select(0);
  }

  #list(tab: ListTab, draw: (row: Row) => HTMLElement): List<Row> {
    return new List(find(`#${tab}`), {
      fetch: (from, to) => this.#keeper.ask("rows", viewOf(tab), from, to),
      draw,
      onSelect: ({ row }, isOpened) => {
        this.#selectedRow = row;
        this.#remarks.mark();
        this.#panel.showReceipt(row, isOpened);
      },
    });
  }

  #listen(): void {
    onFilter(() => this.#filter());
    order.onchange = () => this.#filter();
    find("#by").onchange = () => this.#refresh();
    find("#save").onclick = async () => save(await this.#keeper.ask("csv"), "receipts.csv");
    TABS.forEach((tab, index) => {
      const button = find(`#tab-${tab}`);
      button.onclick = () => this.#show(tab);
      button.onkeydown = ({ key }) => {
        const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
        if (step === 0) return;
        this.#show(TABS.at((index + step) % TABS.length)!);
        find(`#tab-${this.#tab}`).focus();
      };
    });
  }

  /** Applies the filters. Keys that are typed meanwhile share one further answer. */
  async #filter(): Promise<void> {
    if (this.#filtering !== "idle") return void (this.#filtering = "outdated");
    this.#filtering = "busy";
    const answer = await this.#keeper.ask("select", ...filters()).catch((error: Error) => error);
    const isOutdated = this.#filtering !== "busy";
    this.#filtering = "idle";
    if (isOutdated) return this.#filter();
    if (answer instanceof Error) return void fill(find("#selection"), answer.message);
    fill(find("#selection"), describe(answer));
    find("#unfilter").hidden = !isFiltered();
    this.#period = answer.period ?? [0, 0];
    drawAxis(answer.period);
    for (const [tab, list] of Object.entries(this.#lists)) list.reset(answer[tab as ListTab]);
    if (this.#tab === "totals") this.#refresh();
    else this.#markSelected(false);
  }

  #show(chosen: Tab): void {
    if (this.#tab !== "totals") this.#lists[this.#tab].pause();
    this.#tab = chosen;
    for (const tab of TABS) {
      const isChosen = tab === chosen;
      Object.assign(find(`#tab-${tab}`), {
        ariaSelected: `${isChosen}`,
        tabIndex: isChosen ? 0 : -1,
      });
      find(`#panel-${tab}`).hidden = !isChosen;
    }
    if (chosen !== "totals") this.#lists[chosen].resume();
    this.#refresh();
  }

  #refresh(): void {
    if (this.#tab !== "totals") this.#markSelected(true);
    else drawTotals(this.#keeper, (field, value) => this.#openGroup(field, value));
  }

  async #markSelected(reveals: boolean): Promise<void> {
    const [tab, row] = [this.#tab, this.#selectedRow];
    if (tab === "totals") return;
    const place = row === null ? undefined : await this.#keeper.ask("place", viewOf(tab), row);
    if (tab === this.#tab && row === this.#selectedRow) this.#lists[tab].mark(place, reveals);
  }

  #openGroup(field: GroupField, value: string): void {
    narrowTo(field, value);
    this.#show("calls");
    this.#filter();
    find("#tab-calls").focus();
  }

  #openRemark(remark: Remark, isOpened: boolean): void {
    this.#selectedRow = remark.row;
    this.#markSelected(true);
    if (remark.row === null) this.#panel.showRemark(remark, isOpened);
    else this.#panel.showReceipt(remark.row, isOpened);
  }
}

function viewOf(tab: ListTab): View {
  return tab === "calls" ? (order.value as View) : tab;
}

function describe({ totals, calls }: Selection): string {
  if (calls === 0) return "No receipt matches.";
  const others = calls - totals.receipts;
  return [
    `${count(totals.receipts, "receipt")}, ${dollars(totals.usd_micros)}`,
    totals.failed > 0 && `${grouped(totals.failed)} failed`,
    others > 0 && `${grouped(others)} more not counted`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function save(blob: Blob, download: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(element("a"), { href, download }).click();
  // The browser reads the blob after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Draws one row of each list.

import type { AuditEntry } from "../js/generated.js";
import { type Child, element, narrow, oneLine, svg } from "./dom.js";
import { type Branch, MAX_DRAWN_DEPTH, type Period, type Remark, type Row } from "./model.js";
import { dateAndTime, dollars, explain, grouped, headline } from "./words.js";

/** `left` is a good receipt that is not counted, and `plain` is one that the filters leave out. */
type State = "valid" | "invalid" | "left" | "plain";

/** On a narrow screen a row has a third line, so that names and badges need not share one. */
export function rowHeight(): number {
  return narrow.matches ? 72 : 52;
}

function stateOf({ counted, context, reason }: AuditEntry): State {
  if (reason) return "invalid";
  return counted ? "valid" : context ? "plain" : "left";
}

export function treeRow(row: Row): HTMLElement {
  const { statement } = row.entry;
  const took = statement && statement.status !== "started" && `${grouped(statement.wall_ms)} ms`;
  return receiptRow(row, row.branch!, took);
}

export function callRow(row: Row): HTMLElement {
  const when = row.entry.statement?.ts.slice(0, 19).replace("T", " ");
  return receiptRow(row, { depth: 0, lines: 0, has_children: false }, when);
}

/** A receipt is dated when its action ended, so its bar ends there. */
export function timeRow(row: Row, [first, last]: Period): HTMLElement {
  const [start, end] = row.span!;
  const fraction = (time: number) => (time - first) / (last - first || 1);
  const [date, time] = dateAndTime(end);
  const when =
    dateAndTime(first)[0] === dateAndTime(last)[0] ? time : `${date} ${time.slice(0, 5)}`;
  return element("div.row.valid", cells(row, when), bar(fraction(start), fraction(end)));
}

export function remarkRow(remark: Remark): HTMLElement {
  const { is_note, reason, detail, source, usd_micros } = remark;
  return element(
    `div.row.${is_note ? "left" : "invalid"}`,
    element("span.mark", is_note ? "i" : "✕"),
    element(
      "div.cells.remark",
      element("div.name", headline(remark)),
      element("div.amount", usd_micros && dollars(usd_micros)),
      element("div.who", explain(reason).meaning || detail),
      oneLine("when", source),
    ),
  );
}

export function bar(start: number, end: number): HTMLElement {
  const filled = element("span");
  filled.style.left = `min(${100 * start}%, 100% - 4px)`;
  filled.style.width = `${100 * (end - start)}%`;
  return element("div.bar", filled);
}

function receiptRow(row: Row, branch: Branch, when: Child): HTMLElement {
  const state = stateOf(row.entry);
  return element(`div.row.${state}`, graph(branch, state), cells(row, when));
}

function cells(row: Row, when: Child): HTMLElement {
  const { statement, source } = row.entry;
  const cost = statement && statement.status !== "started" && dollars(statement.usd_micros);
  return element(
    "div.cells",
    oneLine("name", statement?.method ?? "Not a receipt"),
    element("div.badges", ...badges(row)),
    element("div.amount", cost),
    oneLine("who", statement?.performer_id ?? source),
    element("div.when", when),
  );
}

function badges({ entry, mark, is_taken_back, branch }: Row): Child[] {
  const badge = (state: State, text: string) => element(`span.badge.${state}`, text);
  const [status, depth] = [entry.statement?.status ?? "OK", branch?.depth ?? 0];
  const [reason, isNote] = entry.reason ? [entry.reason, false] : (mark ?? []);
  const isTakenBack = is_taken_back && reason !== "corrected";
  return [
    !entry.reason &&
      status !== "OK" &&
      badge(status === "started" ? "plain" : "left", status.toLowerCase()),
    reason && badge(isNote ? "left" : "invalid", explain(reason).title),
    isTakenBack && badge("left", "Taken back"),
    !reason && stateOf(entry) === "left" && badge("left", "Not counted"),
    depth > MAX_DRAWN_DEPTH && badge("plain", `depth ${grouped(depth)}`),
  ];
}

/** This row's slice of the graph: its node, the edge from its parent, and the edges that pass by. */
function graph({ depth: trueDepth, lines, has_children }: Branch, state: State): SVGElement {
  const [depth, height] = [Math.min(trueDepth, MAX_DRAWN_DEPTH), rowHeight()];
  const x = (level: number) => (narrow.matches ? 12 : 22) * level + 10;
  const [middle, bend] = [height / 2, 9];
  let edges = has_children && depth < MAX_DRAWN_DEPTH ? `M${x(depth)} ${middle}V${height}` : "";
  for (let level = 0; level < depth; level++) {
    if (lines & (1 << level)) edges += `M${x(level)} 0V${height}`;
  }
  if (depth > 0)
    edges += `M${x(depth - 1)} 0V${middle - bend}q0 ${bend} ${bend} ${bend}H${x(depth)}`;
  const signs = {
    valid: "m-3.5 0 2.5 2.5 4.5-5",
    invalid: "m-3-3 6 6m0-6-6 6",
    left: "m-3.5 0h7",
    plain: "h0",
  };
  const picture = svg("svg", { width: x(depth) + 10, height, "aria-hidden": "true" });
  picture.append(
    svg("path", { class: "edge", d: edges }),
    svg("circle", { cx: x(depth), cy: middle, r: 8.5 }),
    svg("path", { class: "sign", d: `M${x(depth)} ${middle}${signs[state]}` }),
  );
  return picture;
}

// Draws one row of each view.

import { type Child, element, svg } from "./dom.js";
import {
  type CostRow,
  type FindingRow,
  MAX_DRAWN_DEPTH,
  type ReceiptRow,
  type Row,
  type TimeRow,
  type TreeRow,
} from "./model.js";
import { count, dollars, explain, grouped } from "./words.js";

export const ROW_HEIGHT = 52;
const INDENT = 22;

export function drawRow(row: Row): HTMLElement {
  switch (row.kind) {
    case "tree":
      return treeRow(row);
    case "time":
      return timeRow(row);
    case "cost":
      return costRow(row);
    case "finding":
      return findingRow(row);
  }
}

function twoLines(classes: string, first: Child[], second: string): HTMLElement {
  return element(`div.${classes}`, element("div.first", ...first), element("div.second", second));
}

function label({ entry, state }: ReceiptRow, ...extra: Child[]): HTMLElement {
  const { statement, reason, source } = entry;
  const status = statement?.status ?? "OK";
  const badge =
    (reason && element("span.badge.invalid", explain(reason).title)) ||
    (state === "left" && element("span.badge.left", "Not counted")) ||
    (status !== "OK" &&
      element(`span.badge.${status === "started" ? "plain" : "left"}`, status.toLowerCase()));
  const name = element("bdi", statement?.method ?? "Not a receipt");
  return twoLines("label", [name, badge, ...extra], statement?.performer_id ?? source);
}

function treeRow(row: TreeRow): HTMLElement {
  const { statement } = row.entry;
  const depth =
    row.depth > MAX_DRAWN_DEPTH && element("span.badge.plain", `depth ${grouped(row.depth)}`);
  const cost =
    statement &&
    statement.status !== "started" &&
    twoLines("amount", [dollars(statement.usd_micros)], `${grouped(statement.wall_ms)} ms`);
  return element(`div.row.${row.state}`, graph(row), label(row, depth), cost);
}

/** This row's slice of the graph: its node, the edge from its parent, and the edges that pass by. */
function graph({ depth: trueDepth, lines, hasChildren, state }: TreeRow): SVGElement {
  const depth = Math.min(trueDepth, MAX_DRAWN_DEPTH);
  const x = (level: number) => INDENT * level + 10;
  const [middle, bend] = [ROW_HEIGHT / 2, 9];
  let edges = hasChildren && depth < MAX_DRAWN_DEPTH ? `M${x(depth)} ${middle}V${ROW_HEIGHT}` : "";
  for (let level = 0; level < depth; level++) {
    const goesOn = lines & (1 << level) || (hasChildren && level === MAX_DRAWN_DEPTH - 1);
    if (goesOn) edges += `M${x(level)} 0V${ROW_HEIGHT}`;
  }
  if (depth > 0)
    edges += `M${x(depth - 1)} 0V${middle - bend}q0 ${bend} ${bend} ${bend}H${x(depth)}`;
  const signs = { valid: "m-3.5 0 2.5 2.5 4.5-5", invalid: "m-3-3 6 6m0-6-6 6", left: "m-3.5 0h7" };
  const picture = svg("svg", { width: x(depth) + 10, height: ROW_HEIGHT, "aria-hidden": "true" });
  picture.append(
    svg("path", { class: "edge", d: edges }),
    svg("circle", { cx: x(depth), cy: middle, r: 8.5 }),
    svg("path", { class: "sign", d: `M${x(depth)} ${middle}${signs[state]}` }),
  );
  return picture;
}

function bar(start: number, end: number): HTMLElement {
  const filled = element("span");
  filled.style.left = `min(${100 * start}%, 100% - 4px)`;
  filled.style.width = `${100 * (end - start)}%`;
  return element("div.bar", filled);
}

function timeRow(row: TimeRow): HTMLElement {
  const [date = "", time = ""] = row.entry.statement?.ts.slice(0, -1).split("T") ?? [];
  return element(
    "div.row",
    label(row),
    bar(row.start, row.end),
    twoLines("amount.time", [time.slice(0, 12)], date),
  );
}

function costRow({ performer, totals, share }: CostRow): HTMLElement {
  const name = twoLines("label", [element("bdi", performer)], count(totals.receipts, "receipt"));
  const amount = twoLines(
    "amount.time",
    [dollars(totals.usd_micros)],
    count(totals.tokens, "token"),
  );
  return element("div.row", name, bar(0, share), amount);
}

function findingRow({ isNote, reason, detail, source }: FindingRow): HTMLElement {
  const { title, meaning } = explain(reason);
  const first = [element("bdi", title), element("span.badge.plain", source)];
  return element(
    `div.row.${isNote ? "left" : "invalid"}`,
    element("span.mark", isNote ? "i" : "✕"),
    twoLines("label", first, meaning || detail),
  );
}

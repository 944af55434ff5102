// Arranges an audit's receipts into rows.

import type { AuditEntry, AuditReport, Finding } from "../js/index.js";
import {
  type CostRow,
  type FindingRow,
  MAX_DRAWN_DEPTH,
  type ReceiptKey,
  type ReceiptRow,
  type State,
  type TimeRow,
  type TreeRow,
} from "./model.js";

export function receiptKey(read: { source: string; receipt_id?: string | null }): ReceiptKey {
  return `${read.receipt_id ?? ""} ${read.source}`;
}

function stateOf(entry: AuditEntry): State {
  return entry.counted ? "valid" : entry.reason ? "invalid" : "left";
}

function receiptRow(entry: AuditEntry): ReceiptRow {
  return { key: receiptKey(entry), state: stateOf(entry), entry };
}

function byTime(entries: AuditEntry[]): { entry: AuditEntry; time: number }[] {
  // A line that is no receipt has no time, and neither has a leap second. Those go last.
  const timed = entries.map((entry) => ({ entry, time: Date.parse(entry.statement?.ts ?? "") }));
  const order = (time: number) => (Number.isNaN(time) ? Number.MAX_VALUE : time);
  return timed.sort((a, b) => order(a.time) - order(b.time));
}

/** Each receipt above those that name it as their parent. One that fails keeps the place it claims. */
export function treeRows(entries: AuditEntry[]): TreeRow[] {
  const children = new Map<string | null, AuditEntry[]>();
  for (const { receipt_id } of entries) if (receipt_id) children.set(receipt_id, []);
  const roots: AuditEntry[] = [];
  for (const { entry } of byTime(entries)) {
    (children.get(entry.statement?.parent_id ?? null) ?? roots).push(entry);
  }

  // A stack rather than recursion, since a chain can be as long as the input.
  const rows: TreeRow[] = [];
  const waiting = roots.reverse().map((entry) => ({ entry, depth: 0, lines: 0 }));
  for (let next; (next = waiting.pop());) {
    const { entry, depth, lines } = next;
    const below = children.get(entry.receipt_id) ?? [];
    rows.push({ kind: "tree", ...receiptRow(entry), depth, lines, hasChildren: below.length > 0 });
    const line = 1 << Math.min(depth, MAX_DRAWN_DEPTH - 1);
    below.reverse().forEach((child, fromEnd) => {
      waiting.push({ entry: child, depth: depth + 1, lines: fromEnd > 0 ? lines | line : lines });
    });
  }
  return rows;
}

/** The counted receipts. A receipt is dated when its action ended, so its bar ends there. */
export function timeRows(entries: AuditEntry[]): TimeRow[] {
  const timed = byTime(entries.filter((entry) => entry.counted));
  const dated = timed.filter(({ time }) => !Number.isNaN(time));
  const began = ({ entry, time }: (typeof timed)[number]) =>
    time - Number(entry.statement?.wall_ms);
  const first = dated.reduce(
    (least, row) => Math.min(least, Math.max(began(row), 0), row.time),
    Infinity,
  );
  const period = (dated.at(-1)?.time ?? first) - first || 1;
  const fraction = (time: number) => Math.max((time - first) / period, 0) || 0;
  return timed.map((row) => ({
    kind: "time",
    ...receiptRow(row.entry),
    start: fraction(began(row)),
    end: fraction(row.time),
  }));
}

export function costRows(report: AuditReport): CostRow[] {
  const costs = Object.entries(report.by_performer).map(([performer, totals]) => {
    return { performer, totals, micros: BigInt(totals.usd_micros) };
  });
  costs.sort((a, b) => Number(b.micros > a.micros) - Number(b.micros < a.micros));
  const most = costs[0]?.micros || 1n;
  return costs.map(({ performer, totals, micros }) => {
    return { kind: "cost", performer, totals, share: Number((1000n * micros) / most) / 1000 };
  });
}

export function findingRows(report: AuditReport): FindingRow[] {
  const row =
    (isNote: boolean) =>
    (finding: Finding): FindingRow => {
      return { kind: "finding", key: receiptKey(finding), isNote, ...finding };
    };
  return [...report.findings.map(row(false)), ...report.notes.map(row(true))];
}

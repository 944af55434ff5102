// What the page and its worker say to each other. The worker keeps the receipts; the page asks for
// the rows that it shows.

import type { AuditEntry, AuditReport, Unverified, Verdict } from "../js/index.js";

export interface Inputs {
  receipts: File[];
  keyring: File;
  trust?: File;
  witnesses: number;
  requireLog: boolean;
}

export type Summary = Pick<
  AuditReport,
  "valid" | "receipts" | "left_out" | "proved" | "totals" | "caveats"
> & {
  findings: number;
  trees: number;
  outputsCompared: number;
  notOk: number;
  rows: Record<View, number>;
};

export type View = "findings" | "trees" | "timeline" | "costs";

/** `left` is a good receipt that is not counted, because of an ancestor. */
export type State = "valid" | "invalid" | "left";

/** Names one receipt as it was read, in one place. */
export type ReceiptKey = string;

export interface ReceiptRow {
  key: ReceiptKey;
  state: State;
  entry: AuditEntry;
}

export interface TreeRow extends ReceiptRow {
  kind: "tree";
  depth: number;
  /** Bit `n` is set if a line at depth `n` goes on below this row. */
  lines: number;
  hasChildren: boolean;
}

export interface TimeRow extends ReceiptRow {
  kind: "time";
  /** Fractions of the whole period. */
  start: number;
  end: number;
}

export interface CostRow {
  kind: "cost";
  performer: string;
  totals: AuditReport["by_performer"][string];
  /** A fraction of the largest cost. */
  share: number;
}

export interface FindingRow {
  kind: "finding";
  key: ReceiptKey;
  isNote: boolean;
  reason: string;
  detail: string;
  source: string;
}

export type Row = TreeRow | TimeRow | CostRow | FindingRow;

export interface Detail {
  source: string;
  state: State;
  /** The verdict on the receipt by itself. */
  verdict: Omit<Extract<Verdict, { valid: true }>, "receipt"> | Extract<Verdict, { valid: false }>;
  findings: FindingRow[];
  decoded?: Unverified;
}

export type Side = "inputs" | "outputs";
export type Tampering = "none" | "result" | "cost" | "remove";

export interface Requests {
  audit(inputs: Inputs): Promise<Summary>;
  rows(view: View, from: number, to: number): Row[];
  detail(key: ReceiptKey): Detail | undefined;
  compare(key: ReceiptKey, side: Side, file: File): Promise<Verdict>;
  sample(tampering: Tampering): { receipts: string; keyring: string };
}

export type Reply =
  { progress: number } | { id: number; value: unknown } | { id: number; error: string };

/** Deeper receipts are drawn at this depth, with their true depth as a number. */
export const MAX_DRAWN_DEPTH = 8;

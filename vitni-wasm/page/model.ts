// What the page and its workers say to each other. A worker keeps the receipts, and the page asks
// for the rows that it shows. The answers are those of the Rust in `wasm/src`.

import type { AuditEntry, Decimal, ValidVerdict } from "../js/generated.js";

export interface NamedBlob {
  name: string;
  blob: Blob;
}

/** What the user trusts and demands. */
export interface Settings {
  keyring: NamedBlob;
  trust?: NamedBlob;
  proofs: NamedBlob[];
  witnesses: number;
  requireLog: boolean;
  isShare: boolean;
  isComplete: boolean;
}

export interface Sums {
  receipts: number;
  failed: number;
  tokens: Decimal;
  usd_micros: Decimal;
}

export interface FileCount {
  receipts: number;
  rejected: number;
  /** What is wrong with the first line, if no line is in a form that holds receipts. */
  foreign: string | null;
}

export type Hint = "other_key" | "unchecked_proof";

export interface Summary {
  valid: boolean;
  totals: Sums;
  left_out: number;
  findings: number;
  remarks: number;
  gaps: number;
  trees: number;
  outputs_compared: number;
  proved: number;
  unchecked_proofs: number;
  withdrawn_usd_micros: Decimal;
  reversed_usd_micros: Decimal;
  hints: Hint[];
  warnings: string[];
  caveats: string[];
  files: FileCount[];
  keys: number;
  log_keys: number;
}

export type FilterField = "performer" | "method" | "requester" | "status";
export type GroupField = FilterField | "day";

export interface Query {
  from?: string;
  to?: string;
  where: Partial<Record<FilterField, string[]>>;
}

/** Milliseconds since 1970, from and to. */
export type Period = [number, number];

export interface Selection {
  totals: Sums;
  /** How many rows each view has. */
  trees: number;
  calls: number;
  timeline: number;
  period: Period | null;
}

export type View = "trees" | "earliest" | "latest" | "dearest" | "timeline";

/** Deeper receipts are drawn at this depth, with their true depth as a number. */
export const MAX_DRAWN_DEPTH = 8;

export interface Branch {
  depth: number;
  /** Bit `n` is set if a line at depth `n` goes on below this row. */
  lines: number;
  has_children: boolean;
}

export interface Row {
  /** The receipt's number in the audit. */
  row: number;
  entry: AuditEntry;
  mark: [reason: string, isNote: boolean] | null;
  is_taken_back: boolean;
  branch: Branch | null;
  span: Period | null;
}

/** A finding, a note or a gap. */
export interface Remark {
  row: number | null;
  is_note: boolean;
  reason: string;
  detail: string;
  source: string;
  usd_micros: Decimal | null;
  hint: Hint | null;
}

export interface Groups {
  first: [value: string | null, totals: Sums][];
  count: number;
}

export type Content = [kind: "inputs" | "answers" | "outputs", start: string, bytes: number];

export interface Detail {
  entry: AuditEntry;
  is_rooted: boolean;
  /** The verdict on the receipt by itself, if that is good. */
  verdict: ValidVerdict | null;
  remarks: Remark[];
  decoded: string | null;
  contents: Content[];
}

export type Comparison = [word: "same" | "inside" | "different" | "impossible", why: string];

export interface Share {
  batches: number;
  fittedProofs: number[];
}

export interface Requests {
  start(wasm: WebAssembly.Module): void;
  /** Whether each path is of a file that a signer keeps beside its journal. */
  areSideFiles(paths: string[]): boolean[];
  roleOf(blob: Blob): Promise<string | undefined>;
  /** Verifies one worker's share of the files, and sends it as batches. */
  verify(settings: Settings, files: Blob[], turn: number, workers: number): Promise<Share>;

  open(settings: Settings, names: string[]): Promise<void>;
  add(number: number, batch: Uint8Array): void;
  finish(settings: Settings, shares: Share[]): Summary;

  select(query: Query, search: string): Selection;
  rows(view: View, from: number, to: number): Row[];
  place(view: View, row: number): number | undefined;
  remarks(from: number, to: number): Remark[];
  groups(field: GroupField, limit: number): Groups;
  detail(row: number): Detail;
  compare(row: number, isOutputs: boolean, file: Blob): Promise<Comparison>;
  csv(): Blob;
}

export interface Batch {
  number: number;
  batch: Uint8Array;
  /** How many bytes of the input the worker has got through. */
  done: number;
}

export type Reply = Batch | { id: number; value: unknown } | { id: number; error: string };

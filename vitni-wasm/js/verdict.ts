// What a verifier is asked, and what it answers. Answers are named as in the command line's JSON.

import type { Amounts, Method, Receipt, Status } from "./types.js";

/** What a receipt has to say. Whatever is left out is not compared, and the caveats say so. */
export interface Expect {
  method?: Method;
  /** Without it, any performer in the keyring can answer for any other. */
  performerId?: string;
  /** A value; or a string or `Uint8Array` holding the bytes as they were read or sent. */
  inputs?: unknown;
  outputs?: unknown;
  /** The authorization token that the receipt has to name. */
  token?: string;
  status?: Status;
  /** The receipt is dated at most this long ago, and at most five minutes ahead. */
  maxAgeMs?: number;
  /**
   * The text of `.tlog-proof` files, of which one has to be good, so the verifier needs `trust`.
   * A proof that travels beside its receipt is found by itself.
   */
  proofs?: readonly string[];
  /** Whether a receipt fails without proof that a trusted log holds it. */
  requireLog?: boolean;
}

/** The performer said this. Whether it was right is not shown, and its status may be a failure. */
export interface Verified {
  valid: true;
  reason: "ok";
  receipt_id: string;
  performer_id: string;
  method: Method;
  status: Status | "started";
  /** `L2` if a trusted log is proved to hold it. */
  level: "L1" | "L2";
  /** At level L2: where the log holds it, and its time of record. */
  log?: { origin: string; index: number; time: string | null; witnesses: number };
  /** The form in which the inputs matched, or null if they were not compared. */
  inputs_matched: string | null;
  outputs_matched: string | null;
  checks_performed: string[];
  /** The members that are only the performer's word. */
  self_reported_fields: string[];
  /** What this verdict does not show. */
  caveats: string[];
  receipt: Receipt;
}

export interface Rejection {
  valid: false;
  /** A stable word, such as `bad_signature` or `outputs_mismatch`. */
  reason: string;
  /** The particulars, for a person. */
  detail: string;
  receipt_id?: string;
}

export type Verdict = Verified | Rejection;

export type ChainVerdict = { valid: true; reason: "ok"; path: Verified[] } | Rejection;

export type FileVerdict = Verdict & {
  /** `name:line`. */
  source: string;
  /** Null if there was no receipt where one should be. */
  signed_receipt: string | null;
  /** The log proof that came with it. */
  proof: string | null;
};

export interface Finding {
  reason: string;
  detail: string;
  source: string;
  receipt_id?: string;
}

/** Only receipts whose whole path to a root verifies are counted. */
export interface AuditReport {
  valid: boolean;
  receipts: number;
  left_out: number;
  /** How many receipts reach level L2. */
  proved: number;
  totals: Amounts;
  /** What makes the audit invalid. */
  findings: Finding[];
  /** What is only worth a look. */
  notes: Finding[];
  by_performer: Record<string, Amounts & { receipts: number }>;
  by_method: Record<string, Amounts & { receipts: number }>;
  by_principal: Record<string, Amounts & { receipts: number }>;
  trees: { root: string; receipts: number; totals: Amounts }[];
  caveats: string[];
  /** With the option `entries`: each distinct receipt, and each line that is not one. */
  entries?: AuditEntry[];
}

export interface AuditEntry {
  source: string;
  receipt_id: string | null;
  counted: boolean;
  /** Why it is left out, unless that is only for an ancestor's fault. */
  reason: string | null;
  /** What it says. Unless it is counted, anyone may have written this. */
  statement:
    | (Amounts &
        Pick<Verified, "performer_id" | "method" | "status"> & {
          parent_id: string | null;
          ts: string;
        })
    | null;
}

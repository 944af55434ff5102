// What a verifier is asked, and what it answers. Answers are named as in the command line's JSON.

import type {
  AuditEntry,
  Method,
  Receipt,
  Rejection,
  ReportJson,
  Status,
  ValidVerdict,
} from "./generated.js";

export type { AuditEntry, Field, Finding, Group, Rejection } from "./generated.js";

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
export interface Verified extends ValidVerdict {
  receipt: Receipt;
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

/** Only selected receipts whose whole path to a root verifies are counted. */
export interface AuditReport extends ReportJson {
  /** With the option `entries`: each distinct receipt, and each line that is not one. */
  entries?: AuditEntry[];
}

// Adds to the verifier what reads files of receipts. `vitni-wasm/verify` leaves this out.

import { invalid, isBytes, requireOptions, wellFormed, withNulls } from "./arguments.js";
import { NO_BYTES, fileBytes, json, savedText } from "./bytes.js";
import { type Held, using } from "./core.js";
import type * as glue from "./glue/vitni.js";
import type { AuditReport, Expect, Field, FileVerdict } from "./verdict.js";
import {
  type Answer,
  PIECE_BYTES,
  Verifier as ReceiptVerifier,
  ask,
  expecting,
  verdictOf,
} from "./verifier.js";
import { hostZone } from "./zone.js";

/** Receipts as people keep them: one a line, JSON Lines, results, artifacts, a bundle. */
export type ReceiptFile = string | Uint8Array | { name: string; content: string | Uint8Array };

type OneOrMore = string | readonly string[];

export interface AuditOptions extends Pick<Expect, "requireLog"> {
  /** The text of `.tlog-proof` files. Each has to be for one of the receipts. */
  proofs?: readonly string[];
  /** Selects receipts dated at this moment or later: a `Date`, or text such as `2026-11-01`. */
  from?: Date | string;
  /** Selects receipts dated before this moment. */
  to?: Date | string;
  /** Selects receipts that have, in each of these fields, one of its values. */
  where?: Partial<Record<Exclude<Field, "principal" | "hour" | "day" | "month">, OneOrMore>>;
  /** Gives the report `groups` by these fields. */
  by?: Field | readonly Field[];
  /** The zone of dates and of groups by time, such as `Europe/Berlin`. The default is UTC. */
  timeZone?: string;
  /** Whether the files are one party's share, so that missing relatives are only notes. */
  share?: boolean;
  /** Whether the files are whole journals, so that gaps and unlinked receipts are findings. */
  complete?: boolean;
  /** Whether the report lists every receipt. */
  entries?: boolean;
  onVerdict?(verdict: FileVerdict): void;
  onProgress?(bytesDone: number, bytesInAll: number): void;
}

/** Verifies receipts, and files of them, against a keyring. Make one and keep it. */
export class Verifier extends ReceiptVerifier {
  /** Verifies each receipt in some files, as `vitni-verify check` does. It throws if they are empty. */
  check(files: ReceiptFile | readonly ReceiptFile[], expect: Expect = {}): FileVerdict[] {
    const verdicts: FileVerdict[] = [];
    this.#read(files, expect, { onVerdict: (verdict) => verdicts.push(verdict) }, () => {});
    // Otherwise `every(valid)` would pass an empty file.
    if (verdicts.length === 0) throw invalid("there are no receipts");
    return verdicts;
  }

  /** Rebuilds the trees, finds what is wrong or missing and adds up costs, as `vitni-verify audit` does. */
  audit(files: ReceiptFile | readonly ReceiptFile[], options: AuditOptions = {}): AuditReport {
    requireOptions("the options", options, ["onVerdict", "onProgress"]);
    const { entries: withEntries = false, ...rest } = options;
    const { onVerdict, onProgress, proofs, timeZone, ...checks } = rest;
    const { requireLog, ...query } = withNulls(checks);
    if (query.where) query.where = withNulls(query.where);
    const expect = requireLog === undefined ? {} : { requireLog };
    const reading = { onVerdict, onProgress, proofs, timeZone, query };
    const answer = this.#read(files, expect, reading, (audit) => audit.finish(withEntries));
    const [report, entries] = JSON.parse(answer);
    return withEntries ? { ...report, entries } : report;
  }

  #read<T>(
    files: ReceiptFile | readonly ReceiptFile[],
    expect: Expect,
    { onVerdict, onProgress, proofs = [], timeZone, query = {} }: AuditOptions & { query?: object },
    finish: (audit: glue.Audit) => T,
  ): T {
    const named = [files].flat().map(nameAndBytes);
    const total = named.reduce((sum, { bytes }) => sum + bytes.length, 0);
    let done = 0;
    const readAll = (expected: Held<glue.Expected>, audit: Held<glue.Audit>): T => {
      for (const { name, bytes } of named) {
        for (const piece of pieces(bytes)) {
          const answers: [Answer, string | null, string | null][] = ask(
            this,
            expected,
            (verifier, it) => audit.use((audit) => audit.push(verifier, it, name, piece)),
          );
          for (const [answer, signed_receipt, proof] of answers) {
            onVerdict?.({ ...verdictOf(answer), source: answer[0].source, signed_receipt, proof });
          }
          onProgress?.((done += piece.length), total);
        }
      }
      return audit.use(finish);
    };
    const [asked, zone] = [json(query).slice(), hostZone(timeZone)];
    return expecting(expect, (expected) =>
      using(
        (core) => new core.Audit(onVerdict !== undefined, asked, json(proofs), zone),
        (audit) => readAll(expected, audit),
      ),
    );
  }
}

function nameAndBytes(file: ReceiptFile, index: number): { name: string; bytes: Uint8Array } {
  const isBare = typeof file !== "object" || file === null || isBytes(file);
  const { name, content } = isBare ? { name: `input ${index + 1}`, content: file } : file;
  wellFormed("a file's name", name);
  return { name, bytes: savedText(name, fileBytes("a file", content)) };
}

/** The last piece is empty, which ends the file. */
function* pieces(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  yield NO_BYTES;
}

// Full verification: the protocol's steps, and then everything that they leave to the caller.

import {
  invalid,
  isBytes,
  requireObject,
  requireOptions,
  requireValues,
  wellFormed,
} from "./arguments.js";
import { NO_BYTES, fileBytes, json, wholeFile } from "./bytes.js";
import { RECEIPT_META_KEY, partsOnTheWire, splitContent } from "./content.js";
import { type Held, cached, using } from "./core.js";
import type * as glue from "./glue/vitni.js";
import type { Receipt, Registry } from "./types.js";
import type {
  AuditReport,
  ChainVerdict,
  Expect,
  Field,
  FileVerdict,
  Verified,
  Verdict,
} from "./verdict.js";
import { hostZone } from "./zone.js";

/** Receipts as people keep them: one a line, JSON Lines, results, artifacts, a bundle. */
export type ReceiptFile = string | Uint8Array | { name: string; content: string | Uint8Array };

export interface VerifierOptions {
  /** The vkeys of the logs and witnesses to trust, one a line. */
  trust?: string;
  /** How many of those witnesses must have co-signed a proof's checkpoint. */
  witnesses?: number;
}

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

/** Files and lists go to the core in pieces, since wasm memory never shrinks. */
const PIECE_BYTES = 256 << 10;

const handles = new WeakMap<Verifier, () => glue.Verifier>();

/** Verifies receipts against a keyring. Make one and keep it. */
export class Verifier {
  /** Trusts the keys in `keyring` and no others. It is a registry, or a keyring file's content. */
  constructor(keyring: Registry | string | Uint8Array, options: VerifierOptions = {}) {
    requireOptions("the options", options);
    const isFile = typeof keyring === "string" || isBytes(keyring);
    const file = new Uint8Array(isFile ? wholeFile("the keyring", keyring) : json(keyring));
    const logs = json(options).slice();
    handles.set(
      this,
      cached((core) => new core.Verifier(file, logs)),
    );
    const warnings: string[] = JSON.parse(handleOf(this).warnings());
    for (const warning of warnings) console.warn(`vitni: ${warning}`);
  }

  /** Verifies a signed receipt, and that it is the one expected. */
  verify(signed: string, expect: Expect = {}): Verdict {
    return this.verifyAll([signed], expect)[0]!;
  }

  /** Verifies many receipts. This is faster than one at a time, with the same verdicts. */
  verifyAll(receipts: readonly string[], expect: Expect = {}): Verdict[] {
    if (!Array.isArray(receipts)) throw invalid("receipts is not an array");
    return expecting(expect, (expected) => {
      const verdicts: Verdict[] = [];
      for (const piece of batches(receipts)) {
        const answers: Answer[] = this.#ask(expected, (verifier, it) =>
          verifier.verify_all(piece, it),
        );
        verdicts.push(...answers.map(verdictOf));
      }
      return verdicts;
    });
  }

  /** Verifies the receipt inside an MCP result, A2A artifact or local output, and that it is for that content. */
  verifyAttached(output: object, expect: Expect = {}): Verdict {
    requireObject("the output", output);
    const isArtifact = RECEIPT_META_KEY in Object((output as { metadata?: unknown }).metadata);
    const bytes = json(isArtifact ? partsOnTheWire(output) : output);
    return expecting(expect, (expected) =>
      verdictOf(this.#ask(expected, (verifier, it) => verifier.verify_attached(bytes, it))),
    );
  }

  /** Verifies one path, leaf first and root last. `expect` applies to the leaf alone. */
  verifyChain(receipts: readonly string[], expect: Expect = {}): ChainVerdict {
    const bytes = json(receipts);
    const [verdict, path] = expecting(expect, (expected): [ChainVerdict, Answer[]] =>
      this.#ask(expected, (verifier, it) => verifier.verify_chain(bytes, it)),
    );
    return verdict.valid ? { ...verdict, path: path.map(verdictOf) as Verified[] } : verdict;
  }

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
    requireValues(options, ["from", "to", "where"]);
    const conditions: Record<string, unknown> = options.where ?? {};
    requireValues(conditions, Object.keys(conditions));
    const { entries: withEntries = false, ...rest } = options;
    const { onVerdict, onProgress, proofs, timeZone, ...checks } = rest;
    const { from, to, where, by, share, complete, ...expect } = checks;
    const query = { from, to, where, by, share, complete };
    const reading = { onVerdict, onProgress, proofs, timeZone, query };
    const answer = this.#read(files, expect, reading, (audit) => audit.finish(withEntries));
    const [report, entries] = JSON.parse(answer);
    return withEntries ? { ...report, entries } : report;
  }

  #ask<T>(
    expected: Held<glue.Expected>,
    ask: (verifier: glue.Verifier, expected: glue.Expected) => string,
  ): T {
    return JSON.parse(expected.use((it) => ask(handleOf(this), it)));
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
          const answers: [Answer, string | null, string | null][] = this.#ask(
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

/** @internal */
export function handleOf(verifier: Verifier): glue.Verifier {
  const handle = handles.get(verifier);
  if (!handle) throw invalid("expected a Verifier");
  return handle();
}

function expecting<T>(expect: Expect, verify: (expected: Held<glue.Expected>) => T): T {
  requireOptions("what is expected", expect);
  requireValues(expect, ["method", "performerId", "token", "status", "maxAgeMs", "requireLog"]);
  const content = splitContent(expect);
  return using((core) => new core.Expected(...content, Date.now()), verify);
}

/** @internal */
export type Answer = [verdict: Verdict & { source: string }, receipt: Receipt | null];

/** @internal */
export function verdictOf([{ source: _source, ...verdict }, receipt]: Answer): Verdict {
  if (verdict.valid && receipt) verdict.receipt = receipt;
  return verdict;
}

function nameAndBytes(file: ReceiptFile, index: number): { name: string; bytes: Uint8Array } {
  const isBare = typeof file !== "object" || file === null || isBytes(file);
  const { name, content } = isBare ? { name: `input ${index + 1}`, content: file } : file;
  return { bytes: fileBytes("a file", content), name: wellFormed("a file's name", name) };
}

function* batches(receipts: readonly string[]): Generator<Uint8Array> {
  for (let start = 0, end = 0; start < receipts.length; start = end) {
    for (let length = 0; end < receipts.length && length < PIECE_BYTES; end++) {
      length += 1 + wellFormed("a signed receipt", receipts[end]).length;
    }
    yield json(receipts.slice(start, end));
  }
}

/** The last piece is empty, which ends the file. */
function* pieces(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  yield NO_BYTES;
}

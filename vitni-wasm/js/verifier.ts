// Full verification: the protocol's steps, and then everything that they leave to the caller.

import { NO_BYTES, fileBytes, isBytes, json, wellFormed } from "./bytes.js";
import { RECEIPT_META_KEY, partsOnTheWire, splitContent } from "./content.js";
import { cached, call, using } from "./core.js";
import { VitniError, requireObject } from "./error.js";
import type * as glue from "./glue/vitni.js";
import type { Receipt, Registry } from "./types.js";
import type { AuditReport, ChainVerdict, Expect, FileVerdict, Valid, Verdict } from "./verdict.js";

/** Receipts as people keep them: one a line, JSON Lines, results, artifacts, a bundle. */
export type ReceiptFile = string | Uint8Array | { name: string; content: string | Uint8Array };

export interface VerifierOptions {
  /** The vkeys of the logs and witnesses to trust, one a line. */
  trust?: string;
  /** How many of those witnesses must have co-signed a proof's checkpoint. */
  witnesses?: number;
}

export interface AuditOptions extends Pick<Expect, "proofs" | "requireLog"> {
  /** Whether the report lists every receipt. */
  entries?: boolean;
  onVerdict?(verdict: FileVerdict): void;
  onProgress?(bytesDone: number, bytesInAll: number): void;
}

/** Files and lists go to the core in pieces, since wasm memory never shrinks. */
const PIECE_BYTES = 256 << 10;
const PIECE_RECEIPTS = 256;

const handles = new WeakMap<Verifier, () => glue.Verifier>();

/** Verifies receipts against a keyring. Make one and keep it. */
export class Verifier {
  /** Trusts the keys in `keyring` and no others. It is a registry, or a keyring file's content. */
  constructor(keyring: Registry | string | Uint8Array, options: VerifierOptions = {}) {
    const isFile = typeof keyring === "string" || isBytes(keyring);
    const file = new Uint8Array(isFile ? fileBytes("the keyring", keyring) : json(keyring));
    const logs = json(options).slice();
    handles.set(
      this,
      cached((core) => new core.Verifier(file, logs)),
    );
    handleOf(this);
  }

  /** Verifies a signed receipt, and that it is the one expected. */
  verify(signed: string, expect: Expect = {}): Verdict {
    return this.verifyAll([signed], expect)[0]!;
  }

  /** Verifies many receipts. This is faster than one at a time, with the same verdicts. */
  verifyAll(receipts: readonly string[], expect: Expect = {}): Verdict[] {
    if (!Array.isArray(receipts)) throw new VitniError("invalid_input", "receipts is not an array");
    return expecting(expect, (expected) => {
      const verdicts: Verdict[] = [];
      for (let at = 0; at < receipts.length; at += PIECE_RECEIPTS) {
        const piece = json(receipts.slice(at, at + PIECE_RECEIPTS));
        const answers: Answer[] = JSON.parse(handleOf(this).verify_all(piece, expected));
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
    const answer = expecting(expect, (expected) => handleOf(this).verify_attached(bytes, expected));
    return verdictOf(JSON.parse(answer));
  }

  /** Verifies one path, leaf first and root last. `expect` applies to the leaf alone. */
  verifyChain(receipts: readonly string[], expect: Expect = {}): ChainVerdict {
    const bytes = json(receipts);
    const answer = expecting(expect, (expected) => handleOf(this).verify_chain(bytes, expected));
    const [verdict, path]: [ChainVerdict, Answer[]] = JSON.parse(answer);
    return verdict.valid ? { ...verdict, path: path.map(verdictOf) as Valid[] } : verdict;
  }

  /** Verifies each receipt in some files, as `vitni-verify check` does. It throws if they are empty. */
  check(files: ReceiptFile | readonly ReceiptFile[], expect: Expect = {}): FileVerdict[] {
    const verdicts: FileVerdict[] = [];
    this.#read(files, expect, { onVerdict: (verdict) => verdicts.push(verdict) }, () => {});
    // Otherwise `every(valid)` would pass an empty file.
    if (verdicts.length === 0) throw new VitniError("invalid_input", "there are no receipts");
    return verdicts;
  }

  /** Rebuilds the trees, finds what is wrong or missing and adds up costs, as `vitni-verify audit` does. */
  audit(files: ReceiptFile | readonly ReceiptFile[], options: AuditOptions = {}): AuditReport {
    requireObject("the options", options);
    const { entries: withEntries = false, onVerdict, onProgress, ...expect } = options;
    const answer = this.#read(files, expect, { onVerdict, onProgress }, (audit) =>
      audit.finish(withEntries),
    );
    const [report, entries] = JSON.parse(answer);
    return withEntries ? { ...report, entries } : report;
  }

  #read<T>(
    files: ReceiptFile | readonly ReceiptFile[],
    expect: Expect,
    { onVerdict, onProgress }: AuditOptions,
    finish: (audit: glue.Audit) => T,
  ): T {
    const named = [files].flat().map(nameAndBytes);
    const total = named.reduce((sum, { bytes }) => sum + bytes.length, 0);
    let done = 0;
    const readAll = (expected: glue.Expected, audit: glue.Audit): T => {
      for (const { name, bytes } of named) {
        for (const piece of pieces(bytes)) {
          const answers: [Answer, [string | null, string | null]][] = JSON.parse(
            audit.push(handleOf(this), expected, name, piece),
          );
          for (const [answer, [signed_receipt, proof]] of answers) {
            onVerdict?.({ ...verdictOf(answer), source: answer[0].source, signed_receipt, proof });
          }
          onProgress?.((done += piece.length), total);
        }
      }
      return finish(audit);
    };
    return expecting(expect, (expected) => {
      const audit = call((core) => new core.Audit(onVerdict !== undefined));
      return using(audit, () => readAll(expected, audit));
    });
  }
}

/** @internal */
export function handleOf(verifier: Verifier): glue.Verifier {
  const handle = handles.get(verifier);
  if (!handle) throw new VitniError("invalid_input", "expected a Verifier");
  return handle();
}

function expecting<T>(expect: Expect, verify: (expected: glue.Expected) => T): T {
  requireObject("what is expected", expect);
  // An unset variable or a missing header must not turn a comparison off.
  for (const name of ["method", "performerId", "token"] as const) {
    if (name in expect && (expect[name] ?? null) === null) {
      throw new VitniError("invalid_input", `${name} has no value; give one, or leave it out`);
    }
  }
  const content = splitContent(expect);
  return call((core) => using(new core.Expected(...content, Date.now()), verify));
}

export type Answer = [verdict: Verdict & { source: string }, receipt: Receipt | null];

export function verdictOf([{ source: _source, ...verdict }, receipt]: Answer): Verdict {
  if (verdict.valid && receipt) verdict.receipt = receipt;
  return verdict;
}

function nameAndBytes(file: ReceiptFile, index: number): { name: string; bytes: Uint8Array } {
  const isBare = typeof file !== "object" || file === null || isBytes(file);
  const { name, content } = isBare ? { name: `input ${index + 1}`, content: file } : file;
  return { bytes: fileBytes("a file", content), name: wellFormed("a file's name", name) };
}

/** The last piece is empty, which ends the file. */
function* pieces(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  yield NO_BYTES;
}

// Full verification: the protocol's steps, and then everything that they leave to the caller.

import { partsOnTheWire } from "./a2a-sdk.js";
import {
  invalid,
  isBytes,
  requireObject,
  requireOptions,
  wellFormed,
  withNulls,
} from "./arguments.js";
import { json, savedText, wholeFile } from "./bytes.js";
import { RECEIPT_META_KEY, splitContent } from "./content.js";
import { type Held, cached, using } from "./core.js";
import { RejectedError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import type { Receipt, Registry } from "./types.js";
import type { AuditReport, ChainVerdict, Expect, Verified, Verdict } from "./verdict.js";

export interface VerifierOptions {
  /** The vkeys of the logs and witnesses to trust, one a line. */
  trust?: string;
  /** How many of those witnesses must have co-signed a proof's checkpoint. */
  witnesses?: number;
}

/** @internal Files and lists go to the core in pieces, since wasm memory never shrinks. */
export const PIECE_BYTES = 256 << 10;

const handles = new WeakMap<Verifier, () => glue.Verifier>();

/** Verifies receipts against a keyring. Make one and keep it. */
export class Verifier {
  /** Trusts the keys in `keyring` and no others. It is a registry, or a keyring file's content. */
  constructor(keyring: Registry | string | Uint8Array, options: VerifierOptions = {}) {
    requireOptions("the options", options);
    const isFile = typeof keyring === "string" || isBytes(keyring);
    const given = isFile ? wholeFile("the keyring", keyring) : json(keyring);
    const file = new Uint8Array(savedText("the keyring", given));
    const logs = json(options).slice();
    handles.set(
      this,
      cached((core) => new core.Verifier(file, logs)),
    );
    const warnings: string[] = JSON.parse(handleOf(this).warnings());
    for (const warning of warnings) console.warn(`vitni: ${warning}`);
  }

  /** Gives the verdict if the receipt is valid and the one expected. Otherwise it throws a `RejectedError`. */
  assertValid(signed: string, expect: Expect = {}): Verified {
    return assertValid(this.verify(signed, expect));
  }

  /** Verifies a signed receipt, and that it is the one expected. Test the verdict's `valid`. */
  verify(signed: string, expect: Expect = {}): Verdict {
    return this.verifyAll([signed], expect)[0]!;
  }

  /** Verifies many receipts. This is faster than one at a time, with the same verdicts. */
  verifyAll(receipts: readonly string[], expect: Expect = {}): Verdict[] {
    if (!Array.isArray(receipts)) throw invalid("receipts is not an array");
    return expecting(expect, (expected) => {
      const verdicts: Verdict[] = [];
      for (const piece of batches(receipts)) {
        const answers: Answer[] = ask(this, expected, (verifier, it) =>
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
      verdictOf(ask(this, expected, (verifier, it) => verifier.verify_attached(bytes, it))),
    );
  }

  /** Verifies one path, leaf first and root last. `expect` applies to the leaf alone. */
  verifyChain(receipts: readonly string[], expect: Expect = {}): ChainVerdict {
    const bytes = json(receipts);
    const [verdict, path] = expecting(expect, (expected): [ChainVerdict, Answer[]] =>
      ask(this, expected, (verifier, it) => verifier.verify_chain(bytes, it)),
    );
    return verdict.valid ? { ...verdict, path: path.map(verdictOf) as Verified[] } : verdict;
  }
}

/** Gives back a valid verdict or audit report, and throws a `RejectedError` for one that is not. */
export function assertValid<T extends Verdict | ChainVerdict | AuditReport>(
  verdict: T,
): T & { valid: true } {
  if (verdict?.valid === true) return verdict as T & { valid: true };
  if (verdict?.valid !== false) throw invalid("expected one verdict, or an audit's report");
  const nothing = { reason: "missing_receipt", detail: "there are no receipts" };
  throw new RejectedError("findings" in verdict ? (verdict.findings[0] ?? nothing) : verdict);
}

/** @internal */
export function handleOf(verifier: Verifier): glue.Verifier {
  const handle = handles.get(verifier);
  if (!handle) throw invalid("expected a Verifier");
  return handle();
}

/** @internal Puts a question to the wasm half of a verifier, which answers in JSON. */
export function ask<T>(
  verifier: Verifier,
  expected: Held<glue.Expected>,
  question: (verifier: glue.Verifier, expected: glue.Expected) => string,
): T {
  return JSON.parse(expected.use((it) => question(handleOf(verifier), it)));
}

/** @internal */
export function expecting<T>(expect: Expect, verify: (expected: Held<glue.Expected>) => T): T {
  requireOptions("what is expected", expect);
  const content = splitContent(withNulls(expect));
  return using((core) => new core.Expected(...content, Date.now()), verify);
}

/** @internal */
export type Answer = [verdict: Verdict & { source: string }, receipt: Receipt | null];

/** @internal */
export function verdictOf([{ source: _source, ...verdict }, receipt]: Answer): Verdict {
  if (verdict.valid && receipt) verdict.receipt = receipt;
  return verdict;
}

function* batches(receipts: readonly string[]): Generator<Uint8Array> {
  for (let start = 0, end = 0; start < receipts.length; start = end) {
    for (let length = 0; end < receipts.length && length < PIECE_BYTES; end++) {
      length += 1 + wellFormed("a signed receipt", receipts[end]).length;
    }
    yield json(receipts.slice(start, end));
  }
}

// Verifies off the page's thread, and keeps the outcome.

import { type FileVerdict, Verifier, decodeUnverified } from "../js/browser.js";
import { costRows, findingRows, receiptKey, timeRows, treeRows } from "./layout.js";
import type {
  Detail,
  FindingRow,
  Inputs,
  ReceiptKey,
  Reply,
  Requests,
  Row,
  State,
  Summary,
  View,
} from "./model.js";
import { sample } from "./sample.js";

interface Kept {
  source: string;
  signed: string | null;
  proof: string | null;
  verdict: Detail["verdict"];
}

let verifier = new Verifier({});
let proofs: string[] = [];
let kept = new Map<ReceiptKey, Kept>();
let rowsById = new Map<string, ReceiptKey>();
let states = new Map<ReceiptKey, State>();
let views: Record<View, Row[]> = { findings: [], trees: [], timeline: [], costs: [] };

const isProof = (file: File) => file.name.toLowerCase().endsWith(".tlog-proof");
const reply = (message: Reply) => postMessage(message);
const bytesOf = async (file: File) => new Uint8Array(await file.arrayBuffer());

function keep(found: FileVerdict): void {
  // The payload is decoded again when it is shown, rather than kept 100,000 times.
  const {
    source,
    signed_receipt,
    proof,
    receipt: _receipt,
    ...verdict
  } = { receipt: null, ...found };
  const key = found.valid ? rowOf(found) : receiptKey(found);
  const earlier = kept.get(key)?.verdict;
  if (!earlier?.valid || shown(verdict) > shown(earlier))
    kept.set(key, { source, signed: signed_receipt, proof, verdict });
}

/** The valid copies of a receipt share the row of the first. */
function rowOf(found: { source: string; receipt_id: string }): ReceiptKey {
  const key = rowsById.get(found.receipt_id) ?? receiptKey(found);
  rowsById.set(found.receipt_id, key);
  return key;
}

/** How much a copy of a receipt shows. One that came with its result shows more. */
function shown(verdict: Kept["verdict"]): number {
  return verdict.valid ? 2 * Number(!!verdict.outputs_matched) + Number(!!verdict.log) : -1;
}

async function audit(inputs: Inputs): Promise<Summary> {
  const keyring = await bytesOf(inputs.keyring);
  const files = await Promise.all(
    inputs.receipts
      .filter((file) => !isProof(file))
      .map(async (file) => ({ name: file.name, content: await bytesOf(file) })),
  );
  verifier = new Verifier(keyring, {
    trust: await inputs.trust?.text(),
    witnesses: inputs.witnesses,
  });
  proofs = await Promise.all(inputs.receipts.filter(isProof).map((file) => file.text()));
  [kept, rowsById] = [new Map(), new Map()];
  const { entries = [], ...report } = verifier.audit(files, {
    proofs,
    requireLog: inputs.requireLog,
    entries: true,
    onVerdict: keep,
    onProgress: (done, total) => reply({ progress: done / (total || 1) }),
  });
  const trees = treeRows(entries);
  views = {
    findings: findingRows(report),
    trees,
    timeline: timeRows(entries),
    costs: costRows(report),
  };
  states = new Map(trees.map((row) => [row.key, row.state]));

  const counted = trees.flatMap(({ key, state }) => {
    const verdict = kept.get(key)?.verdict;
    return state === "valid" && verdict?.valid ? [verdict] : [];
  });
  const { valid, receipts, left_out, proved, totals, caveats } = report;
  const lengths = Object.entries(views).map(([view, rows]) => [view, rows.length]);
  return {
    ...{ valid, receipts, left_out, proved, totals, caveats },
    findings: report.findings.length,
    trees: report.trees.length,
    outputsCompared: counted.filter((verdict) => verdict.outputs_matched).length,
    notOk: counted.filter(({ status }) => status !== "OK" && status !== "started").length,
    rows: Object.fromEntries(lengths),
  };
}

function detail(key: ReceiptKey): Detail | undefined {
  const found = kept.get(key);
  if (!found) return undefined;
  const { source, signed, verdict } = found;
  const findings = (views.findings as FindingRow[]).filter((finding) => finding.key === key);
  const isReadable =
    signed !== null && verdict.receipt_id !== undefined && verdict.reason !== "malformed";
  return {
    source,
    verdict,
    state: verdict.valid ? (states.get(key) ?? "valid") : "invalid",
    findings: findings.slice(0, 20),
    decoded: isReadable ? decodeUnverified(signed) : undefined,
  };
}

const requests: Requests = {
  audit,
  detail,
  sample,
  rows: (view, from, to) => views[view].slice(from, to),
  async compare(key, side, file) {
    const content = await bytesOf(file);
    const { signed, proof, verdict } = kept.get(key) ?? {};
    return verifier.verify(signed ?? "", {
      [side]: content,
      // A proof that came along while no log was trusted was not checked, and is not asked for now.
      proofs: proof && verdict?.valid && verdict.log ? [proof, ...proofs] : proofs,
    });
  },
};

async function answer(data: { id: number; name: keyof Requests; args: never[] }): Promise<void> {
  try {
    const request: (...args: never[]) => unknown = requests[data.name];
    reply({ id: data.id, value: await request(...data.args) });
  } catch (error) {
    reply({ id: data.id, error: error instanceof Error ? error.message : String(error) });
  }
}

// One at a time. An audit whose files were slow to read would otherwise replace a later one's rows.
let answered = Promise.resolve();
onmessage = ({ data }) => (answered = answered.then(() => answer(data)));

// A worker: it passes the page's requests to the wasm. Most only verify, and one keeps the outcome.

import * as wasm from "../js/glue/page.js";
import type { Reply, Requests, Settings } from "./model.js";

/** Every worker has to cut a file into the same pieces, so that all count the same batches. */
const PIECE_BYTES = 1 << 20;
const OUT_OF_MEMORY = "That is more than this browser can hold. Use the command line for it.";

let intake: wasm.Intake;
let inquiry: wasm.Inquiry;

const reply = (message: Reply) => postMessage(message);
const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());

async function setUp({ keyring, trust, proofs, ...demands }: Settings): Promise<wasm.Setup> {
  const setup = new wasm.Setup(keyring.name, await bytesOf(keyring.blob), demands.requireLog);
  if (trust) setup.trust(trust.name, await bytesOf(trust.blob), demands.witnesses);
  for (const { name, blob } of proofs) setup.add_proof(name, await bytesOf(blob));
  return setup;
}

const requests: Requests = {
  start: (module) => void wasm.initSync({ module }),
  areSideFiles: (paths) => paths.map(wasm.is_side_file),
  roleOf: async (blob) => wasm.role_of(await bytesOf(blob)),

  async verify(settings, files, turn, workers) {
    const checker = new wasm.Checker(await setUp(settings), turn, workers);
    // A bundle gives no receipts until its last piece, and then gives them all.
    let [read, verified] = [0, 0];
    const sink = {
      send: (number: number, batch: Uint8Array, done: number) =>
        reply({ number, batch, done: verified + done * (read - verified) }),
    };
    for (const [file, blob] of files.entries()) {
      for (let at = 0, isLast = false; !isLast; at += PIECE_BYTES) {
        const [piece, before] = [
          await bytesOf(blob.slice(at, at + PIECE_BYTES)),
          checker.batches(),
        ];
        [read, isLast] = [read + piece.length, piece.length === 0];
        checker.push(file, piece, sink);
        if (checker.batches() > before) verified = read;
      }
    }
    return { batches: checker.batches(), fittedProofs: [...checker.fitted_proofs()] };
  },

  async open(settings, names) {
    intake = new wasm.Intake(await setUp(settings), names);
  },
  add: (number, batch) => intake.add(number, batch),
  finish({ isShare, isComplete }, shares) {
    const batches = Math.max(...shares.map((share) => share.batches));
    const fitted = Uint32Array.from(shares.flatMap((share) => share.fittedProofs));
    inquiry = intake.finish(batches, fitted, isShare, isComplete);
    return JSON.parse(inquiry.summary());
  },

  select: (query, search) => JSON.parse(inquiry.select(JSON.stringify(query), search)),
  rows: (view, from, to) => JSON.parse(inquiry.rows(view, from, to)),
  place: (view, row) => inquiry.place(view, row),
  remarks: (from, to) => JSON.parse(inquiry.remarks(from, to)),
  groups: (field, limit) => JSON.parse(inquiry.groups(field, limit)),
  detail: (row) => JSON.parse(inquiry.detail(row)),
  compare: async (row, isOutputs, file) =>
    JSON.parse(inquiry.compare(row, isOutputs, await bytesOf(file))),
  csv: () => new Blob([inquiry.csv() as BlobPart], { type: "text/csv" }),
};

async function answer(data: { id: number; name: keyof Requests; args: never[] }): Promise<void> {
  try {
    const request: (...args: never[]) => unknown = requests[data.name];
    reply({ id: data.id, value: await request(...data.args) });
  } catch (error) {
    const isOutOfMemory = error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
    reply({ id: data.id, error: isOutOfMemory ? OUT_OF_MEMORY : String(error) });
  }
}

// One request at a time, so that answers come in the order of the questions.
let answered = Promise.resolve();
onmessage = ({ data }) => (answered = answered.then(() => answer(data)));

// A small audit and a large one, in Node and on the page. The peer only verifies each receipt.

import * as vitni from "vitni-wasm";

import { onThePage } from "./page.ts";
import { fixture } from "./peer.ts";
import { list, race, row, time } from "./table.ts";

const COUNT = 100_000;

/** Trees of five calls, by twenty performers. */
function journal(): { lines: string[]; keyring: string } {
  const performers = list(
    20,
    (n) => new vitni.Performer(vitni.generateTestSigner(`srv-${n}`, "k")),
  );
  const lines: string[] = [];
  for (let n = 0; n < COUNT; n++) {
    const parent = n % 5 === 0 ? undefined : lines[n - (n % 5)];
    const action = { inputs: { n }, outputs: { content: [] }, cost: { usdMicros: n }, parent };
    lines.push(performers[n % 20]!.sign({ ...action, method: `mcp:tool-${n % 7}` }));
  }
  const keyring = Object.assign({}, ...performers.map((performer) => performer.keyring()));
  return { lines, keyring: JSON.stringify(keyring) };
}

export async function auditing(): Promise<void> {
  const { lines, keyring } = journal();
  const { receipts, peerVerify } = fixture("EdDSA", 300);
  const [peer = 0] = race(receipts.length, () => receipts.every(peerVerify));
  const file = Buffer.from(lines.join("\n"));
  const start = performance.now();
  const ours = time(() => new vitni.Verifier(keyring).audit(file).receipts === COUNT);
  const elapsed = 1000 * (performance.now() - start);
  row("`Verifier.audit`, 100,000 receipts from 20 keys, each", [ours / COUNT, peer]);
  await onThePage(lines, keyring, elapsed);
}

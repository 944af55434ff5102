// A small audit and a large one, in Node and on the page. The peer only verifies each receipt.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import * as vitni from "vitni-wasm";

import { launchChromium } from "../test/support.ts";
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
  const ours = time(() => new vitni.Verifier(keyring).audit(file).receipts === COUNT);
  row("`Verifier.audit`, 100,000 receipts from 20 keys, each", [ours / COUNT, peer]);

  const [browser, folder] = [await launchChromium(), mkdtempSync(join(tmpdir(), "vitni-"))];
  try {
    for (const count of [10, COUNT]) {
      const [path, shown] = [join(folder, `${count}.jws`), count.toLocaleString("en")];
      writeFileSync(path, lines.slice(0, count).join("\n"));
      const page = await browser.newPage();
      await page.goto(import.meta.resolve("vitni-wasm/verify.html"));
      await page.fill("#keyring-text", keyring);
      await page.evaluate(`globalThis.timed = new Promise((resolve) => {
        let start;
        addEventListener("change", ({ target }) => target.files && (start = performance.now()), true);
        const title = document.querySelector("#verdict-title");
        const done = () => resolve([title.textContent, performance.now() - start]);
        new MutationObserver(() => progress.hidden && done()).observe(title, { childList: true });
      }); 0`);
      await page.setInputFiles("#receipts input", path);
      const [title, millis] = await page.evaluate<[string, number]>("timed");
      if (title !== `All ${shown} receipts verify`) throw new Error(`a wrong answer: ${title}`);
      row(`The page in Chromium, from dropping ${shown} receipts to the verdict`, [1000 * millis]);
    }
  } finally {
    await browser.close();
    rmSync(folder, { recursive: true });
  }
}

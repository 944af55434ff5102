// Finding things among more receipts than one worker verifies.

import assert from "node:assert/strict";

import { Performer, Verifier, generateTestSigner } from "vitni-wasm";

import { type Scenarios, type User, call } from "./user.ts";

const COUNT = 1500;
const performers = ["north", "south"].map((id) => new Performer(generateTestSigner(id, "k1")));
const keyring = Object.assign({}, ...performers.map((performer) => performer.keyring()));

/** A call every three minutes, in trees of five. Call 777 failed, and call 1,001 cost the most. */
const lines: string[] = [];
for (let n = 0; n < COUNT; n++) {
  const action = {
    ...call,
    method: `mcp:tool-${n % 3}`,
    requesterId: n % 100 === 0 ? "=Ærø, Inc" : undefined,
    parent: n % 5 === 0 ? undefined : lines[n - (n % 5)],
    cost: { usdMicros: n === 1001 ? 9_000_000 : 1000, wallMs: 60_000, railRef: `pay_${n}_x` },
    ts: new Date(Date.UTC(2026, 4, 1, 0, 3 * n)).toISOString(),
    ...(n === 777 && ({ status: "FAILED", reason: "TIMEOUT" } as const)),
  } as const;
  lines.push(performers[n % 2]!.sign(action));
}

async function loadAll(user: User): Promise<void> {
  await user.load(lines, keyring);
  await user.sees("#selection", "1,500 receipts, $10.499 · 1 failed");
  await user.sees("#detail h2", "mcp:tool-0");
}

export const investigating: Scenarios = {
  async "workers that share the input find what one audit finds"(user) {
    const damaged = lines.map((line, n) => (n % 211 === 5 ? line.slice(0, -3) : line));
    const report = new Verifier(keyring).audit(damaged.join("\n"));
    await user.load(damaged, keyring);
    await user.sees("#verdict", `${report.findings.length} problems`);
    const counted = report.receipts.toLocaleString("en");
    await user.sees("#verdict", `${counted} receipts counted, and ${report.left_out} left out`);
    const places = report.findings.map(({ source }) => `journal.jws:${source.split(":")[1]}`);
    await user.sees("#findings", new RegExp(places.slice(0, 6).join(".*")));
    await user.sees("#items", "1,500 receipts; 8 rejected");
  },

  async "filters, search and order find the failed call and the dearest"(user) {
    await loadAll(user);
    await user.set("#filter-status", "Did not succeed");
    await user.sees("#selection", "1 receipt, $0.001");
    await user.sees("#trees-0.plain", "mcp:tool-1");
    await user.sees("#trees-1", "failed");
    await user.press("#unfilter");
    await user.press("#tab-calls");
    await user.set("#order", "Highest cost first");
    await user.sees("#calls-0", "$9.00");
    await user.set("#order", "Latest first");
    await user.sees("#calls-0", "2026-05-04 02:57:00");
    await user.set("#filter-from", "2026-05-02");
    await user.set("#filter-to", "2026-05-02");
    await user.sees("#selection", "480 receipts");
    await user.set("#filter-performer", "south");
    await user.set("#filter-method", "mcp:tool-0");
    await user.sees("#selection", "80 receipts, $0.08");
    await user.set("#filter-search", "timeout PAY_777_");
    await user.sees("#selection", /^1 receipt/);
    await user.set("#filter-search", "nothing like it");
    await user.sees("#selection", "No receipt matches");
    await user.sees("#verdict", "All 1,500 receipts verify");
  },

  async "totals lead to their calls, which are saved as CSV"(user) {
    await loadAll(user);
    await user.press("#tab-totals");
    await user.set("#by", "tool");
    await user.sees("#totals", /^mcp:tool-2\$9\.499500 receipts/);
    await user.set("#by", "day (UTC)");
    await user.sees("#totals", /^2026-05-01\$0\.48.*2026-05-02.*1 failed.*2026-05-04\$0\.06/);
    await user.press(".group:nth-child(4)");
    await user.sees("#calls-0", "2026-05-04 00:00:00");
    await user.press("#unfilter");
    await user.press("#tab-totals");
    await user.set("#by", "requester");
    await user.sees("#totals", /^\(nobody\).*=Ærø, Inc\$0\.015/);
    await user.press(".group:nth-child(2)");
    await user.sees("#selection", "15 receipts");

    await user.run(
      "#save",
      `URL.createObjectURL = (blob) => void blob.text().then((text) => (globalThis.csv = text));
      HTMLAnchorElement.prototype.click = () => {};
      it.click();`,
    );
    await user.until("body", "globalThis.csv");
    const rows = (await user.run<string>("body", "return csv")).trimEnd().split("\n");
    assert.match(rows[0]!, /^receipt_id,counted,/);
    assert.match(rows[2]!, /,true,,journal.jws:101,.*,north,mcp:tool-1,"'=Ærø, Inc",/);
    assert.equal(rows.length, 16);
  },

  async "the selection and the scroll position survive a change of view"(user) {
    await loadAll(user);
    await user.run("#trees", "it.scrollTop = 30000");
    await user.press("#trees-580");
    await user.sees("#detail", "pay_580_x");
    await user.press("#tab-timeline");
    await user.sees("#timeline-580[aria-selected=true]", "2026-05-02 05:00");
    await user.sees("#axis", "2026-05-012026-05-022026-05-03");
    await user.press("#tab-totals");
    await user.press("#tab-trees");
    await user.until("#trees", "it.scrollTop === 30000");
    await user.sees("#trees-580[aria-selected=true]", "");
    await user.sees("#detail", "pay_580_x");
    assert.ok((await user.count("#trees .row")) < 40);
  },

  async "it works by keyboard alone"(user) {
    const { keyboard } = user.page;
    const tabTo = async (selector: string) => {
      for (let presses = 0; (await user.count(`${selector}:focus`)) === 0; presses++) {
        assert.ok(presses < 50, `Tab never reaches ${selector}`);
        await keyboard.press("Tab");
      }
    };
    await tabTo("#sample");
    await keyboard.press("Enter");
    await user.sees("#detail h2", "mcp:plan_trip");
    await tabTo("#tab-trees");
    await keyboard.press("ArrowRight");
    await tabTo("#calls");
    await user.sees("#calls-0[aria-selected=true]", "");
    await keyboard.press("ArrowDown");
    await user.sees("#detail", /mcp:search_flights.*3 flights found.*\$0\.012[^$]*self-reported/s);
  },
};

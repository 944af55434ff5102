// Whether what the page shows can be read, and stays text.

import assert from "node:assert/strict";

import { Performer, attachReceipt, generateKey, generateTestSigner, signReceipt } from "vitni-wasm";

import { payloadOf, performer, textResult } from "../support.ts";
import { DESK, PHONE, type Scenarios, type User, call, srv } from "./user.ts";

/** The text of each such element that is clipped, or that reaches past the window. */
function clipped(user: User, selector: string): Promise<string[]> {
  return user.run(
    "body",
    `const all = [...it.querySelectorAll(${JSON.stringify(selector)})];
    if (all.length === 0) return ["there is no such element"];
    return all.filter((each) => {
      const [box, line] = [each, each.closest(".line, .row, .group")].map((it) => it.getBoundingClientRect());
      return each.scrollWidth > each.clientWidth + 1 || box.right > Math.min(line.right, innerWidth) + 1;
    }).map((each) => each.textContent);`,
  );
}

export const reading: Scenarios = {
  async "long names, badges and amounts can be read on a phone and at a desk"(user) {
    const long = "https://agents.example.com/tenants/a-customer-with-a-long-name/services/billing";
    const both = ["eu-1", "eu-2"].map((end) => performer(`${long}-${end}`));
    const action = {
      ...call,
      method: "mcp:reconcile_all_outstanding_invoices_for_the_quarter",
      cost: { usdMicros: 123_456_789_012, wallMs: 1_234_567 },
      status: "FAILED",
      reason: "TIMEOUT",
    } as const;
    const root = both[0]!.sign({ ...action, ts: "2026-05-01T00:00:00Z" });
    const child = both[1]!.sign({ ...action, parent: root });
    await user.load([root, child], { ...both[0]!.keyring(), ...both[1]!.keyring() });
    for (const viewport of [PHONE, DESK]) {
      await user.page.setViewport(viewport);
      for (const view of ["trees", "calls", "timeline"]) {
        await user.press(`#tab-${view}`);
        await user.until(`#${view}-1`, `it.offsetHeight === ${viewport === PHONE ? 72 : 52}`);
        await user.sees(`#${view}-1 .who > :last-child`, "billing-eu-2");
        assert.deepEqual(
          await clipped(user, `#${view} :is(.badge, .amount, .line > :last-child)`),
          [],
        );
      }
      await user.press("#tab-totals");
      await user.sees("#totals", `${long}-eu-2$123,456.789012`);
      assert.deepEqual(await clipped(user, ".group :is(.name, .amount)"), []);
      await user.until("html", "it.scrollWidth <= innerWidth");
    }
  },

  async "on a phone, a warning and an opened receipt come into sight"(user) {
    await user.page.setViewport(PHONE);
    await user.run("#sample", "it.scrollIntoView()");
    await user.paste("#receipts-text", srv.sign(call));
    await user.sees("#verdict", "Nothing was checked");
    await user.hasInSight("#verdict .headline");
    await user.press("#sample");
    await user.press("[data-tamper=result]");
    await user.sees("#detail .problem", "The result differs");
    await user.press("#findings-0");
    await user.sees("#detail:focus", "mcp:charge_card");
    await user.hasInSight("#detail .problem");
    await user.choose(".comparison.outputs", { "mine.json": textResult("Charged $500.00") });
    await user.sees(".comparison.outputs", "mine.json is the result");
    await user.hasInSight(".comparison.outputs");
    await user.press("#detail .back");
    await user.hasInSight("#findings");
  },

  async "joiners in Persian and emoji are text, and in Latin names are shown"(user) {
    const name = "نرم\u200cافزار 👩🏽\u200d💻";
    await user.load(srv.sign({ ...call, method: `mcp:${name}`, requesterId: "pay\u200dpal" }));
    await user.sees("#detail h2", name);
    await user.sees("#trees", name);
    await user.sees("#detail", "pay\\u{200d}pal");
  },

  async "a deep chain is drawn with its depth as a number"(user) {
    const lines = [srv.sign(call)];
    while (lines.length < 200) lines.push(srv.sign({ ...call, parent: lines.at(-1) }));
    await user.load(lines);
    await user.press("#trees-0");
    await user.page.keyboard.press("End");
    await user.sees("#trees [aria-selected=true]", "depth 199");
  },

  async "very long values, amounts and results are cut short"(user) {
    const outputs = textResult("r".repeat(100_001));
    const cost = { tokens: "9".repeat(61) };
    const signed = srv.sign({ ...call, outputs, cost, requesterId: "q".repeat(4001) });
    await user.load(JSON.stringify(attachReceipt("mcp", outputs, signed)));
    await user.sees("#verdict", /The receipt verifies.*9{12}… \(61 digits\)/s);
    await user.sees("#detail", /That is the beginning.*[^q]q{4000}… \(cut short\)/s);
  },

  async "markup in every field of a receipt stays text"(user) {
    const markup = `"'></script><img src=x onerror=alert(1) class=injected>\u202e`;
    const marked = Performer.fromKeyFile(generateKey(markup, markup));
    const outputs = textResult(markup);
    const fields = { requesterId: markup, cost: { railRef: markup }, ext: { [markup]: markup } };
    const valid = marked.sign({ ...call, ...fields, outputs, method: `mcp:${markup}` });
    const signer = generateTestSigner("forger", markup);
    const names = [...Object.keys(payloadOf(valid)), markup];
    const everyField = Object.fromEntries(names.map((name) => [name, markup]));
    const lines = [
      JSON.stringify(attachReceipt("mcp", outputs, valid)),
      signReceipt({ ...payloadOf(valid), performer_id: "forger", [markup]: markup }, signer),
      signReceipt({ ...everyField, performer_id: "forger" }, signer),
      signReceipt(everyField, signer),
      markup,
    ];
    const keyring = { ...marked.keyring(), forger: { [markup]: signer.publicJwk } };
    await user.drop("#keyring-text", { [markup]: JSON.stringify(keyring) });
    await user.drop("h1", { [`${markup}.jws`]: lines.join("\n") });
    await user.sees("#verdict", "Not verified: 3 problems");

    const isInert = async (selector: string) => {
      await user.sees(selector, "<img src=x");
      assert.equal(await user.count("img, .injected, main script"), 0);
      assert.doesNotMatch(await user.run("main", "return it.textContent"), /\u202e/);
    };
    for (const row of [0, 1, 2, 3]) {
      await user.press(`#trees-${row}`);
      await user.sees("#detail .note", row < 2 ? /jws:[12]$/ : `jws:${row + 1}`);
      await isInert("#detail");
    }
    for (const view of ["calls", "timeline", "totals"]) {
      await user.press(`#tab-${view}`);
      await isInert(`#${view}`);
    }
  },
};

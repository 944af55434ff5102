// verify.html, opened from a file.

import assert from "node:assert/strict";
import { rm, writeFile } from "node:fs/promises";
import { after, test } from "node:test";

import type { BrowserContextOptions, Page } from "playwright-core";
import { Performer, attachReceipt, generateKey, generateTestSigner, signReceipt } from "vitni-wasm";

import { ORIGIN, logOf } from "./log-fixture.ts";
import { launchChromium, payloadOf, performer, textResult } from "./support.ts";

const browser = await launchChromium();
after(() => browser.close());
const srv = performer();
const call = { method: "mcp:add", inputs: { a: 2 }, outputs: textResult("5") } as const;

/** Runs a test on a new page, which must log no error and ask for nothing but itself. */
function onPage(
  name: string,
  use: (page: Page) => Promise<void>,
  options: BrowserContextOptions = {},
): void {
  test(name, async () => {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(120_000);
    const troubles: string[] = [];
    await page.goto(import.meta.resolve("vitni-wasm/verify.html"));
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("console", (message) => troubles.push(message.text()));
    page.on(
      "request",
      (request) => request.url().startsWith("blob:") || troubles.push(request.url()),
    );
    await use(page);
    assert.deepEqual(troubles, []);
    await page.close();
  });
}

const file = (name: string, text: string) => ({
  name,
  mimeType: "text/plain",
  buffer: Buffer.from(text),
});
const choose = (page: Page, zone: string, name: string, text: string) =>
  page.setInputFiles(`${zone} input[type=file]`, file(name, text));
const sees = (page: Page, selector: string, hasText: string | RegExp) =>
  page.locator(selector, { hasText }).first().waitFor();

async function load(page: Page, receipts: string, keyring: object = srv.keyring()): Promise<void> {
  await choose(page, "#keyring", "keys.json", JSON.stringify(keyring));
  await choose(page, "#receipts", "journal.jws", receipts);
}

onPage("files add up, so a later one does not hide a fault in an earlier one", async (page) => {
  await page.click("#sample");
  await sees(page, "#verdict", "All 8 receipts verify");
  const signed = srv.sign(call);
  const result = (text: string) => JSON.stringify(attachReceipt("mcp", textResult(text), signed));
  await load(page, signed);
  await choose(page, "#receipts", "result.json", result("5"));
  await sees(page, "#figures", /compared1 of 1/);
  await choose(page, "#receipts", "result.json", result("6"));
  await sees(page, "#verdict", "Not verified");
  await page.click("#inputs > summary");
  await page.fill("#receipts textarea", srv.sign(call));
  await page.click("#verify");
  await sees(page, "#inputs-summary", "pasted, journal.jws, result.json, (3) result.json");
  await sees(page, "#verdict", "Not verified");
});

onPage(
  "the sample verifies, and each way of tampering with it is caught and explained",
  async (page) => {
    await page.click("#sample");
    await sees(page, "#verdict", "All 8 receipts verify");
    await sees(page, "#figures", "$0.4354");
    for (const [button, finding] of [
      ["Edit a result", "The result differs"],
      ["Lower a cost", "Bad signature"],
      ["Hide a call", "A call is missing"],
    ] as const) {
      await page.getByRole("button", { name: button }).click();
      await sees(page, "#detail .problem", finding);
      await sees(page, "#verdict", /Not verified.*\$0\.1354/s);
    }
    await page.getByRole("button", { name: "Leave it untouched" }).click();
    await sees(page, "#verdict", "All 8 receipts verify");
  },
);

onPage("it works by keyboard alone", async (page) => {
  const tabTo = async (selector: string) => {
    for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
      assert.ok(presses < 30, `Tab never reaches ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("#sample");
  await page.keyboard.press("Enter");
  await sees(page, "#detail h2", "mcp:plan_trip");
  await tabTo("#rows");
  await page.keyboard.press("ArrowDown");
  await sees(page, "#detail h2", "mcp:search_flights");
  await sees(page, "#detail dd", /\$0\.012.*self-reported/);
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("ArrowRight");
  await sees(page, "#rows .row", "14:30:00.940");
  await page.keyboard.press("ArrowRight");
  await sees(page, "#rows .row", /payments\.example.*\$0\.30/);
});

onPage(
  "typed text and a dropped file verify, and a change takes the verdict away",
  async (page) => {
    await page.fill("#receipts-text", srv.sign(call));
    await page.click("#verify");
    await sees(page, "#verdict", /Nothing was checked.*keyring/s);
    const dataTransfer = await page.evaluateHandle(`{
    const transfer = new DataTransfer();
    transfer.items.add(new File([${JSON.stringify(JSON.stringify(srv.keyring()))}], "keys.json"));
    transfer }`);
    await page.dispatchEvent("#keyring textarea", "drop", { dataTransfer });
    await sees(page, "#verdict", "The receipt verifies");
    await page.click("#inputs > summary");
    await page.fill("#receipts-text", "something else");
    assert.ok((await page.isHidden("#verdict")) && (await page.isHidden("#results")));
  },
);

onPage("an empty file, a faulty keyring and an unknown key are never valid", async (page) => {
  await load(page, "\n");
  await sees(page, "#verdict", /Nothing was checked.*no receipts/s);
  await load(page, srv.sign(call), { srv: { k1: generateKey("srv", "k1") } });
  await sees(page, "#verdict", /keyring cannot be used.*private/s);
  await load(page, srv.sign(call), {});
  await sees(page, "#detail", /Unknown key.*unverified/s);
});

onPage("of two keyring files, neither is silently left out", async (page) => {
  await choose(page, "#receipts", "journal.jws", srv.sign(call));
  const dataTransfer = await page.evaluateHandle(`{
    const transfer = new DataTransfer();
    for (const name of ["old.json", "new.json"])
      transfer.items.add(new File([${JSON.stringify(JSON.stringify(srv.keyring()))}], name));
    transfer }`);
  await page.dispatchEvent("#keyring textarea", "drop", { dataTransfer });
  await sees(page, "#verdict", /Nothing was checked.*one keyring file/s);
});

onPage("an input or output file is compared with the selected receipt", async (page) => {
  await load(page, srv.sign(call));
  await choose(page, ".comparison.inputs", "in.json", '\ufeff{\r\n  "a": 2.0\r\n}');
  await sees(page, ".comparison.inputs .valid", "in.json is the input");
  await choose(page, ".comparison.outputs", "out.json", JSON.stringify(textResult("6")));
  await sees(page, ".comparison.outputs .invalid", "not the result");
});

onPage("a bundle's proofs count once its log is trusted", async (page) => {
  const receipts = [0, 1].map(() => srv.sign({ ...call, logPolicy: "logged_required" })) as [
    string,
    string,
  ];
  const { trust, bundle, proofs } = logOf(receipts);
  await load(page, bundle());
  await sees(page, "#findings", "No log proof");
  await choose(page, "#trust", "trust.txt", trust);
  await sees(page, "#verdict", /All 2 receipts verify.*in a log2/s);
  await sees(page, "#detail", `of the log ${ORIGIN}`);
  await choose(page, ".comparison.inputs", "in.json", '{"a":2}');
  await sees(page, ".comparison.inputs .valid", "in.json");

  await page.click("#inputs > summary");
  await page.click("#clear");
  await choose(page, "#keyring", "keys.json", JSON.stringify(srv.keyring()));
  await choose(page, "#trust", "trust.txt", trust);
  await page.setInputFiles("#receipts input", [
    file("r.jws", receipts[0]),
    file("r.tlog-proof", proofs[0]),
  ]);
  await sees(page, "#verdict", /The receipt verifies.*in a log1/s);
  await page.click("#inputs > summary");
  await page.click("#logs > summary");
  await page.fill("#witnesses", "2");
  await page.click("#verify");
  await sees(page, "#findings", "Bad log proof");
});

onPage("markup in every field of a receipt stays text", async (page) => {
  const markup = `"'></script><img src=x onerror=alert(1) class=injected>\u202e`;
  const marked = Performer.fromKeyFile(generateKey(markup, markup));
  const valid = marked.sign({
    ...call,
    method: `mcp:${markup}`,
    requesterId: markup,
    cost: { railRef: markup },
    ext: { [markup]: markup },
  });
  const signer = generateTestSigner("forger", markup);
  const everyField = Object.fromEntries(
    [...Object.keys(payloadOf(valid)), markup].map((name) => [name, markup]),
  );
  const lines = [
    JSON.stringify(attachReceipt("mcp", textResult("5"), valid)),
    signReceipt(
      { ...payloadOf(valid), performer_id: "forger", v: markup, [markup]: markup },
      signer,
    ),
    signReceipt({ ...everyField, performer_id: "forger" }, signer),
    signReceipt(everyField, signer),
    marked.sign({ ...call, parent: { receipt_id: payloadOf(valid).nonce, performer_id: markup } }),
    markup,
  ];
  await choose(
    page,
    "#keyring",
    markup,
    JSON.stringify({ ...marked.keyring(), forger: { [markup]: signer.publicJwk } }),
  );
  await choose(page, "#receipts", `${markup}.jws`, lines.join("\n"));
  await sees(page, "#verdict", "Not verified: 4 problems");

  const assertInert = async () => {
    assert.equal(await page.locator("img, .injected, body > * script").count(), 0);
    assert.doesNotMatch((await page.textContent("main"))!, /\u202e/);
  };
  // The trees are in order of time, and lines that have none come last.
  for (const [row, line] of [1, 2, 5, 3, 4, 6].entries()) {
    await page.click(`#rows-${row}`);
    await sees(page, "#detail .note", `.jws:${line}`);
    if (line < 6) await sees(page, "#detail dd", "<img src=x");
    await assertInert();
  }
  for (const view of ["timeline", "costs"]) {
    await page.click(`#tab-${view}`);
    await sees(page, "#rows .row:has(.bar)", "<img src=x");
    await assertInert();
  }
});

test("its policy forbids the network", async () => {
  const page = await browser.newPage();
  await page.goto(import.meta.resolve("vitni-wasm/verify.html"));
  const blocked = await page.evaluate(`new Promise((resolve) => {
    document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
    fetch("data:,x").then(() => resolve("allowed"), () => {});
  })`);
  assert.equal(blocked, "connect-src");
});

onPage(
  "on a phone in the dark, nothing overflows and a tap shows the receipt",
  async (page) => {
    await page.tap("#sample");
    await page.tap("#rows-1");
    await sees(page, "#detail:focus", "mcp:search_flights");
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
    assert.equal(
      await page.evaluate("getComputedStyle(document.body).backgroundColor"),
      "rgb(15, 18, 23)",
    );
  },
  { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true, colorScheme: "dark" },
);

onPage(
  "a chain of 100,000 receipts shows progress, and only the rows in sight are drawn",
  async (page) => {
    const fast = new Performer(generateTestSigner("srv", "k1"));
    const lines = [fast.sign(call)];
    while (lines.length < 100_000)
      lines.push(fast.sign({ ...call, parent: lines.at(-1), cost: { tokens: 1 } }));
    await choose(page, "#keyring", "keys.json", JSON.stringify(fast.keyring()));
    await writeFile("long.jws", lines.join("\n"));
    await page.evaluate(`globalThis.seen = [];
    new MutationObserver(() => seen.push(progress.value)).observe(progress, { attributeFilter: ["value"] })`);
    await page.setInputFiles("#receipts input", "long.jws");
    await sees(page, "#verdict", /All 100,000 receipts verify.*99,999/s);
    await rm("long.jws");
    assert.ok(await page.evaluate("seen.some((value) => value > 0 && value < 1)"));

    await page.press("#rows", "End");
    await sees(page, "#rows [aria-selected=true]", "depth 99,999");
    assert.ok((await page.locator("#rows .row").count()) < 40);
  },
);

// verify.html, opened from a file. Every scenario runs in every browser.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { after, before, describe, test } from "node:test";

import type { Browser, Page } from "puppeteer-core";

import { BROWSERS, newPage } from "./page/browsers.ts";
import { investigating } from "./page/investigating.ts";
import { loading } from "./page/loading.ts";
import { reading } from "./page/reading.ts";
import { DESK, User } from "./page/user.ts";
import { wording } from "./page/wording.ts";

for (const [name, launch] of Object.entries(BROWSERS)) {
  describe(name, () => {
    let browser: Browser, page: Page;
    const troubles: string[] = [];
    before(async () => {
      browser = await launch();
      page = await newPage(browser);
      page.on("pageerror", (error) => troubles.push(String(error)));
      page.on("console", (message) => troubles.push(message.text()));
      page.on("request", (request) => {
        if (!/^(blob|data|file):/.test(request.url())) troubles.push(request.url());
      });
    });
    after(() => browser.close());

    const scenarios = { ...loading, ...wording, ...investigating, ...reading };
    for (const [title, scenario] of Object.entries(scenarios)) {
      test(title, async (context) => {
        const user = new User(page);
        context.after(() => rmSync(user.folder, { recursive: true }));
        await page.setViewport(DESK);
        await page.goto(import.meta.resolve("vitni-wasm/verify.html"));
        troubles.length = 0;
        await scenario(user);
        assert.deepEqual(troubles, []);
      });
    }

    test("its policy forbids the network", async () => {
      await page.goto(import.meta.resolve("vitni-wasm/verify.html"));
      const blocked = await page.evaluate(`new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        fetch("data:,x").then(() => resolve("allowed"), () => {});
      })`);
      assert.equal(blocked, "connect-src");
    });
  });
}

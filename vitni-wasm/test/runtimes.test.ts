import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";

import express from "express";
import { build } from "vite";
import * as vitni from "vitni-wasm";

import { BROWSERS, newPage } from "./page/browsers.ts";
import { scenario } from "./scenario.js";
import { hashOfJson } from "./support.ts";

const EXPECTED = [hashOfJson({ a: "é", b: 1 }), hashOfJson([1]), "ok", "outputs_mismatch", "ok"];
const browser = await BROWSERS.Chromium();
after(() => browser.close());

function writePage(path: string, specifier: string): void {
  mkdirSync("scratch", { recursive: true });
  const script = `import * as vitni from "${specifier}"; import { scenario } from "../scenario.js";
    scenario(vitni).catch(String).then((outcome) => (document.title = JSON.stringify(outcome)));`;
  writeFileSync(
    path,
    `<!doctype html><meta charset="utf-8"><script type="module">${script}</script>`,
  );
}

async function outcomeInChromium(root: string, path: string): Promise<unknown> {
  const server = express().use(express.static(root)).listen(0, "127.0.0.1");
  try {
    await once(server, "listening");
    const page = await newPage(browser);
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${path}`);
    await page.waitForFunction("document.title", { polling: 20 });
    return JSON.parse(await page.title());
  } finally {
    server.close().closeAllConnections();
  }
}

test("it runs in Node", async () => {
  assert.deepEqual(await scenario(vitni), EXPECTED);
});

test("it runs in Chromium as a plain module", async () => {
  writePage("scratch/plain.html", "../node_modules/vitni-wasm/dist/browser.js");
  assert.deepEqual(await outcomeInChromium(".", "scratch/plain.html"), EXPECTED);
});

test("it runs in Chromium after a Vite build with no plug-in", async () => {
  writePage("scratch/index.html", "vitni-wasm");
  await build({ root: "scratch", configFile: false, logLevel: "error" });
  assert.deepEqual(await outcomeInChromium("scratch/dist", "index.html"), EXPECTED);
});

test("it runs in workerd", () => {
  const resolve = [
    "--conditions=workerd",
    "--input-type=module",
    "-e",
    'console.log(import.meta.resolve("vitni-wasm"))',
  ];
  assert.match(String(execFileSync(process.execPath, resolve)), /dist\/workerd\.js\s$/);

  const dist = "node_modules/vitni-wasm/dist";
  const files = readdirSync(dist, { recursive: true, encoding: "utf8" }).map((file) =>
    file.replaceAll("\\", "/"),
  );
  const modules = files
    .filter((file) => /\.(js|wasm)$/.test(file))
    .map(
      (file) =>
        `(name = "${file}", ${file.endsWith(".js") ? "esModule" : "wasm"} = embed "${dist}/${file}")`,
    );
  const main = `import * as vitni from './workerd.js'; import { scenario } from './scenario.js';
    export default { async test() { console.log(JSON.stringify(await scenario(vitni))); } };`;
  writeFileSync(
    "workerd.capnp",
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [(name = "main", worker = (compatibilityDate = "2026-01-01", modules = [
      (name = "main.js", esModule = ${JSON.stringify(main)}), (name = "scenario.js", esModule = embed "scenario.js"), ${modules}
    ]))]);`,
  );
  const printed = execFileSync("npx", ["workerd", "test", "workerd.capnp"], {
    encoding: "utf8",
    stdio: "pipe",
  });
  assert.deepEqual(JSON.parse(printed), EXPECTED);
});

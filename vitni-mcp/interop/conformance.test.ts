// The official conformance suite gives the same results through the proxies as it does directly.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { Process, Scratch, here, listening } from "./support.ts";

const suite = [process.execPath, "--import", here("before-conformance.mjs"), here("../../node_modules/.bin/conformance")];

test("every check of the conformance suite ends the same way directly, signed, and signed and checked", async (t) => {
  const s = new Scratch();
  const server = await new Process(t, [process.execPath, here("servers/conforming.mjs")]).url();
  const signer = await listening(t, s.sign, server).url();
  const checker = await listening(t, s.check, signer).url();

  const [direct, signed, checked] = await Promise.all([server, signer, checker].map(async (url) => {
    const folder = s.path(new URL(url).port);
    const run = new Process(t, [...suite, "server", "--suite", "all", "--url", url, "--output-dir", folder]);
    run.child.stdout.resume();
    await run.exit;
    const checks = readdirSync(folder).flatMap((name) => JSON.parse(readFileSync(`${folder}/${name}/checks.json`, "utf8")));
    return checks.filter(({ status }) => status !== "INFO").map(({ id, status, errorMessage = "" }) => `${status} ${id} ${errorMessage}`).sort();
  }));
  assert.deepEqual(direct.filter((check) => !check.startsWith("SUCCESS")), []);
  assert.equal(direct.length, 47);
  assert.deepEqual({ signed, checked }, { signed: direct, checked: direct });
  assert.equal(s.audit().valid, true);
});

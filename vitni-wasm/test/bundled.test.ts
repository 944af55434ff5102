// The package in other people's bundles, and as CommonJS.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";
import * as vitni from "vitni-wasm";
import * as verifyOnly from "vitni-wasm/verify";

const elsewhere = mkdtempSync(join(tmpdir(), "vitni-"));
after(() => rmSync(elsewhere, { recursive: true }));

const action = { method: "local:t", inputs: "in", outputs: "out" } as const;
const performers = (["EdDSA", "ES256"] as const).map((alg) =>
  vitni.Performer.fromKeyFile(vitni.generateKey(alg, "k1", alg)),
);
const keyring = Object.assign({}, ...performers.map((it) => it.keyring()));
const receipts = performers.map((it) => it.sign(action));
const printVerdicts = `const verifier = new Verifier(${JSON.stringify(keyring)});
  console.log(verifier.verifyAll(${JSON.stringify(receipts)}).map((it) => it.reason).join());`;
const printed = (...args: string[]) => String(execFileSync(process.execPath, args));

for (const name of ["vitni-wasm", "vitni-wasm/verify"]) {
  const stdin = {
    contents: `import { Verifier } from "${name}"; ${printVerdicts}`,
    resolveDir: ".",
  };

  test(`${name} runs from a bundle of one file, far from node_modules`, () => {
    for (const [platform, format, file] of [
      ["node", "cjs", "node.cjs"],
      ["node", "esm", "node.mjs"],
      ["browser", "esm", "browser.mjs"],
    ] as const) {
      const outfile = join(elsewhere, file);
      buildSync({ stdin, bundle: true, platform, format, outfile });
      assert.equal(printed(outfile), "ok,ok\n", file);
    }
  });

  test(`${name} can be required where modules cannot`, () => {
    const flag = "--no-experimental-require-module";
    const flags = process.allowedNodeEnvironmentFlags.has(flag) ? [flag] : [];
    const script = `const { Verifier } = require("${name}"); ${printVerdicts}`;
    assert.equal(printed(...flags, "-e", script), "ok,ok\n");
  });
}

test("where modules can be required, require and import give the same classes", () => {
  const script = `import("vitni-wasm").then(({ Verifier }) =>
    console.log(Verifier === require("vitni-wasm").Verifier))`;
  assert.equal(printed("-e", script), `${process.features.require_module === true}\n`);
});

test("vitni-wasm/verify is at most 180 kB gzipped in a bundle for browsers", () => {
  const stdin = { contents: 'export * from "vitni-wasm/verify";', resolveDir: "." };
  const built = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false });
  const size = gzipSync(built.outputFiles[0]!.contents).length;
  assert.ok(size <= 180_000, `${size} bytes`);
});

test("vitni-wasm/verify gives the same verdicts, and has no audit", () => {
  const [small, whole] = [new verifyOnly.Verifier(keyring), new vitni.Verifier(keyring)];
  const result = { content: [] };
  const signed = performers[0]!.sign({ method: "mcp:t", inputs: {}, outputs: result });
  vitni.attachReceipt("mcp", result, signed);
  for (const ask of [
    (it: verifyOnly.Verifier) => it.verifyAll([...receipts, signed, "junk"], action),
    (it: verifyOnly.Verifier) => it.verifyAttached(result),
    (it: verifyOnly.Verifier) => it.verifyAttached({ ...result, content: [1] }),
    (it: verifyOnly.Verifier) => it.verifyChain([signed]),
  ]) {
    assert.deepEqual(ask(small), ask(whole));
  }
  assert.throws(() => small.assertValid("junk"), verifyOnly.RejectedError);
  assert.deepEqual(Object.keys(verifyOnly), [
    "RejectedError",
    "Verifier",
    "VitniError",
    "assertValid",
  ]);
  assert.ok(!("audit" in small));
});

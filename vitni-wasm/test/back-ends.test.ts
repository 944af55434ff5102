// Node hands the P-256 equation to node:crypto, and other runtimes solve it in the wasm.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { p256 } from "@noble/curves/nist.js";
import * as inNode from "vitni-wasm";

import * as inWasm from "./node_modules/vitni-wasm/dist/browser.js";

const FUNCTIONS = {
  verify: "verify",
  "verify-batch": "verifyBatch",
  "verify-chain": "verifyChain",
};

for (const [backEnd, vitni] of Object.entries({ "node:crypto": inNode, "the wasm": inWasm })) {
  test(`the ES256 vectors pass on ${backEnd}`, () => {
    const vectors = readdirSync("vectors")
      .map((name) => JSON.parse(readFileSync(`vectors/${name}`, "utf8")))
      .filter(({ command, input }) => command in FUNCTIONS && input)
      .filter(({ profiles }) => profiles.includes("alg:ES256"));
    assert.ok(vectors.length >= 10);
    for (const { name, command, input, anchor } of vectors) {
      assert.deepEqual(vitni[FUNCTIONS[command]](input), anchor, name);
    }
  });
}

test("both give the same verdicts on edge values of r and s, and on keys off the curve", () => {
  const signer = inNode.Performer.fromKeyFile(inNode.generateKey("srv", "k1", "ES256"));
  const signed = signer.sign({ method: "local:t", inputs: "in", outputs: "out" });
  const hex = Buffer.from(signed.slice(-86), "base64url").toString("hex");
  const [r, s] = [BigInt(`0x${hex.slice(0, 64)}`), BigInt(`0x${hex.slice(64)}`)];
  const order = p256.Point.Fn.ORDER;
  const edges = [0n, 1n, order - 1n, order, 2n ** 256n - 1n];
  const encode = (...values: bigint[]) =>
    Buffer.from(values.map((it) => it.toString(16).padStart(64, "0")).join(""), "hex");
  const receipts = [r, ...edges].flatMap((r) =>
    [s, order - s, ...edges].map((s) => signed.slice(0, -86) + encode(r, s).toString("base64url")),
  );
  const jwks = [signer.publicJwk, { ...signer.publicJwk, y: signer.publicJwk.x }];
  const questions = jwks.flatMap((k1) =>
    receipts.map((signed_receipt) => ({ signed_receipt, keys: { srv: { k1 } } })),
  );
  const { results } = inNode.verifyBatch({ questions });
  assert.deepEqual(results, inWasm.verifyBatch({ questions }).results);
  assert.equal(results.filter(({ valid }) => valid).length, 2);
});

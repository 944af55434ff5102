// The protocol commands with a large registry, of which only a part goes to the core.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as vitni from "vitni-wasm";

import { performer } from "./support.ts";

const action = { method: "local:t", inputs: "in", outputs: "out" } as const;
const performers = ["a", "b", "c", "__proto__", "constructor", "toJSON"].map((id) => performer(id));
const secondKey = vitni.Performer.fromKeyFile(vitni.generateKey("a", "k2"));
const signed_receipt = performers[0]!.sign(action);

function registry(): vitni.Registry {
  const keys = Object.fromEntries(performers.flatMap((it) => Object.entries(it.keyring())));
  return { ...keys, a: { ...keys["a"], k2: secondKey.publicJwk } };
}

test("each verdict is the one that the whole registry gives", () => {
  const keys = registry();
  const whole = { toJSON: () => keys } as never;
  const strangers = [performer("a"), performer("z"), performer("valueOf")];
  const receipts = [...performers, secondKey, ...strangers].map((it) => it.sign(action));
  receipts.push("", "e30.e30.", signed_receipt.slice(1), signed_receipt.slice(0, -2));
  const batch = (keys: vitni.Registry) =>
    vitni.verifyBatch({ questions: receipts.map((signed_receipt) => ({ signed_receipt, keys })) });
  const { results } = batch(whole);
  assert.equal(results.filter(({ valid }) => valid).length, 7);
  assert.deepEqual(batch(keys).results, results);
  assert.deepEqual(
    receipts.map((signed_receipt) => vitni.verify({ signed_receipt, keys })),
    results,
  );

  const path = [secondKey.sign({ ...action, parent: signed_receipt }), signed_receipt];
  assert.ok(vitni.verifyChain({ receipts: path, keys }).valid);
});

test("after the first call, only the key that is named is read", () => {
  const keys = registry();
  let reads = 0;
  Object.defineProperty(keys, "other", { enumerable: true, get: () => (reads++, {}) });
  vitni.verify({ signed_receipt, keys });
  reads = 0;
  assert.deepEqual([vitni.verify({ signed_receipt, keys }).valid, reads], [true, 0]);
});

test("a key that is revoked or removed between calls counts as such at once", () => {
  const keys = registry();
  const reason = () => vitni.verify({ signed_receipt, keys }).reason;
  assert.equal(reason(), "ok");
  keys["a"]!["k1"]!.status = "revoked";
  assert.equal(reason(), "revoked_key");
  delete keys["a"];
  assert.equal(reason(), "unknown_key");
});

test("a key of the wrong type is an error, even if no receipt names it", () => {
  const question = { signed_receipt, keys: { ...registry(), z: { k1: 1 } } as never };
  assert.deepEqual(vitni.verify(question), { error: "invalid_input" });
  assert.deepEqual(vitni.verifyBatch({ questions: [question] }).results, [
    { error: "invalid_input" },
  ]);
});

import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { test } from "node:test";
import { inspect } from "node:util";

import { Performer, Verifier, decodeUnverified, generateKey } from "vitni-wasm";

import { hasCode, hashOfBytes, hashOfJson, keyPair, payloadOf, performer } from "./support.ts";

const action = { method: "local:greet", inputs: "Ada", outputs: { greeting: "Hello" } } as const;
const names = { performerId: "srv", kid: "k1" };
const verifies = (by: Performer, signed: string) =>
  new Verifier(by.keyring()).verify(signed, action).valid;

test("every option of an action reaches the receipt", () => {
  const srv = performer();
  const parent = performer("boss").sign(action);
  const signed = srv.sign({
    ...action,
    cost: { tokens: 10n ** 30n, usdMicros: 150, wallMs: "3", railRef: "ch_1" },
    status: "PARTIAL",
    reason: "TIMEOUT",
    requesterId: "ada",
    token: "Bearer secret",
    parent,
    logPolicy: "logged_required",
    ext: { "com.example/model": "m1" },
    corrects: hashOfBytes("earlier"),
    ts: "2026-05-28T16:30:00+02:00",
  });
  assert.deepEqual(
    { ...payloadOf(signed), nonce: null },
    {
      v: "vitni/0.2",
      binding: "local",
      method: "local:greet",
      performer_id: "srv",
      requester_id: "ada",
      action_ref: hashOfBytes("secret"),
      inputs_hash: hashOfBytes("Ada"),
      outputs_hash: hashOfJson(action.outputs),
      cost: { tokens: `1${"0".repeat(30)}`, usd_micros: "150", wall_ms: "3", rail_ref: "ch_1" },
      status: "PARTIAL",
      reason: "TIMEOUT",
      parent_receipt_hash: hashOfJson(payloadOf(parent)),
      parent_performer_id: "boss",
      log_policy: "logged_required",
      ts: "2026-05-28T14:30:00Z",
      nonce: null,
      ext: { "com.example/model": "m1", "dev.vitni/corrects": hashOfBytes("earlier") },
    },
  );
  assert.equal(decodeUnverified(signed).receipt_id, hashOfJson(payloadOf(signed)));
});

test("an action that would make an ill-formed receipt is refused", () => {
  const faults = [
    { status: "FAILED" },
    { reason: "TIMEOUT" },
    { cost: { tokens: -1 } },
    { cost: { tokens: 2 ** 60 } },
    { started: true },
    { parent: "x" },
  ];
  for (const fault of faults) {
    assert.throws(
      () => performer().sign({ ...action, ...fault } as never),
      hasCode("invalid_input"),
    );
  }
  assert.throws(
    () => performer().sign({ ...action, ext: { big: "x".repeat(1 << 20) } }),
    hasCode("too_large"),
  );
});

test("a key file of either algorithm signs, however it was saved, and printing shows no secret", () => {
  for (const alg of ["EdDSA", "ES256"] as const) {
    const key = generateKey("srv", "k1", alg);
    const text = `\ufeff${JSON.stringify(key, null, 2).replaceAll("\n", "\r\n")}`;
    for (const srv of [key, text, Buffer.from(text)].map(Performer.fromKeyFile)) {
      assert.equal(srv.publicJwk.alg, alg);
      assert.ok(verifies(srv, srv.sign(action)));
      assert.ok(!inspect(srv, { depth: null, showHidden: true }).includes(key.d));
    }
  }
});

for (const algorithm of [{ name: "Ed25519" }, { name: "ECDSA", namedCurve: "P-256" }]) {
  test(`a non-extractable ${algorithm.name} WebCrypto key signs, but only asynchronously`, async () => {
    const pair = (await crypto.subtle.generateKey(algorithm, false, [
      "sign",
      "verify",
    ])) as CryptoKeyPair;
    const publicJwk = await crypto.subtle.exportKey("jwk", pair.publicKey);
    const srv = new Performer({ ...names, privateKey: pair.privateKey, publicJwk });
    assert.ok(verifies(srv, await srv.signAsync(action)));
    assert.throws(() => srv.sign(action), hasCode("async_signer"));
  });
}

test("a remote signer may answer in DER, and a wrong signature is never used", async () => {
  const [ours, other] = [keyPair("ES256"), keyPair("ES256")];
  const remote = (pair: typeof ours, signatureFormat: "raw" | "der") =>
    new Performer({
      ...names,
      publicJwk: ours.publicKey.export({ format: "jwk" }),
      sign: async (message) => sign("sha256", message, pair.privateKey),
      signatureFormat,
    });
  const srv = remote(ours, "der");
  const receipts = await Promise.all([1, 2, 3].map(() => srv.signAsync(action)));
  assert.ok(receipts.every((signed) => verifies(srv, signed)));
  await assert.rejects(remote(other, "der").signAsync(action), hasCode("wrong_signature"));
  await assert.rejects(
    remote(ours, "raw").signAsync(action),
    hasCode("wrong_signature", /signatureFormat/),
  );

  const down = new Performer({
    ...names,
    publicJwk: srv.publicJwk,
    sign: () => Promise.reject(new Error("KMS is down")),
  });
  await assert.rejects(down.signAsync(action), /KMS is down/);
});

test("a key on another curve is refused", () => {
  const pairs = [
    generateKeyPairSync("ed448"),
    ...["P-384", "secp224r1"].map((namedCurve) => generateKeyPairSync("ec", { namedCurve })),
  ];
  for (const { privateKey } of pairs) {
    assert.throws(() => new Performer({ ...names, privateKey }), hasCode("invalid_key", /neither/));
  }
});

test("children are signed receipts or their ids", () => {
  const srv = performer();
  const action = { method: "local:t", inputs: "in", outputs: "out" } as const;
  const started = srv.sign({ method: "local:t", inputs: "in", started: true });
  const [first, second] = [1, 2].map(() => srv.sign({ ...action, parent: started }));
  const children = [first!, decodeUnverified(second!).receipt_id];
  const final = srv.sign({ ...action, finishes: started, children });
  const verifier = new Verifier(srv.keyring());
  assert.ok(verifier.audit([started, first, second, final].join("\n")).valid);
  assert.ok(!verifier.audit([started, second, final].join("\n")).valid);
  assert.throws(
    () => srv.sign({ ...action, finishes: started, children: ["junk"] }),
    hasCode("invalid_input", /children/),
  );
});

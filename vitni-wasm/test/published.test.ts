// The functions that the published TypeScript package has too.

import assert from "node:assert/strict";
import { KeyObject, createHash } from "node:crypto";
import { test } from "node:test";

import canonicalize from "canonicalize";
import { compactVerify } from "jose";
import * as vitni from "vitni-wasm";

import { hasCode, hashOfBytes, hashOfJson, keyPair, payloadOf, textResult } from "./support.ts";

const hex = (text: string) => Buffer.from(text).toString("hex");
const signer = vitni.generateTestSigner("srv", "k1");
const keys = vitni.registryFromSigner(signer);

test("each hashing command takes its input object and returns its output object", () => {
  const hashstr = hashOfBytes("hi");
  assert.deepEqual(vitni.jcs({ value: { b: 1, a: null } }), {
    byte_len: 16,
    canonical_hex: hex('{"a":null,"b":1}'),
  });
  assert.deepEqual(vitni.digest({ bytes_b64: "aGk=" }), { hashstr });
  const digest_hex = createHash("sha256").update("hi").digest("hex");
  assert.deepEqual(vitni.hashstring({ algo: "sha2-256", digest_hex }), { hashstr });
  assert.deepEqual(vitni.receiptId({ receipt: {} }), {
    canonical_hex: hex("{}"),
    receipt_id: hashOfBytes("{}"),
  });
  assert.deepEqual(vitni.costCanon({ cost: { tokens: "1" } }), {
    canonical_hex: hex('{"tokens":"1"}'),
  });
  const stream = { raw_b64: btoa("data: hi\n\n"), mode: "sse" };
  assert.deepEqual(vitni.sseOutputsHash(stream), { decoded_hex: hex("hi"), outputs_hash: hashstr });
  assert.equal(
    vitni.a2aArtifactHash({ artifact: { parts: [] } }).outputs_hash,
    hashOfJson({ parts: [] }),
  );
});

test("what signCommand signs with a key from keygen passes the three verifying commands", () => {
  const { jwk, private_key_b64 } = vitni.keygen();
  assert.notEqual(vitni.keygen({}).private_key_b64, private_key_b64);
  assert.deepEqual(vitni.keygen({ seed_b64: private_key_b64 }).jwk, jwk);
  const { signed_receipt } = vitni.signCommand({
    receipt: { performer_id: "p" },
    kid: "k",
    private_key_b64,
  });
  assert.equal(payloadOf(signed_receipt).v, vitni.VERSION);

  const question = { signed_receipt, keys: { p: { k: jwk } } };
  assert.deepEqual(vitni.verify(question), { valid: true, reason: "ok" });
  assert.deepEqual(
    vitni.verifyBatch({ questions: [question, { signed_receipt }, 7 as never] }).results,
    [
      { valid: true, reason: "ok" },
      { valid: false, reason: "unknown_key" },
      { error: "invalid_input" },
    ],
  );
  const chain = { receipts: [signed_receipt], keys: question.keys };
  assert.deepEqual(vitni.verifyChain(chain), { valid: true, reason: "ok", chain_len: 1 });
  assert.deepEqual(vitni.verifyChain({}), { valid: false, reason: "empty_chain", chain_len: 0 });
});

test("values are hashed as JSON.stringify sends them", () => {
  const sparse: unknown[] = [1];
  sparse[2] = undefined;
  const values = [
    { "\ue000": 1, "😀": 2, "10": 3, "9": 4, ["__proto__"]: 5 },
    [1e-6, -0, 1e21, 2 ** 60, 117.63331139400017, "\ufeff\u2028\0"],
    {
      gone: undefined,
      when: new Date(0),
      own: { toJSON: () => "mine", hidden: NaN },
      sparse,
      f() {},
    },
    "long é".repeat(50_000),
    null,
  ];
  for (const value of values) {
    const expected = canonicalize(JSON.parse(JSON.stringify(value)))!;
    assert.equal(vitni.jcsString(value), expected);
    assert.deepEqual(vitni.jcsBytes(value), Buffer.from(expected));
    assert.equal(vitni.hashOf(value), hashOfBytes(expected));
  }
  assert.equal(vitni.digestBytes(Buffer.from("hi")), hashOfBytes("hi"));
  assert.equal(vitni.encodeHashstring(createHash("sha256").digest()), hashOfBytes(""));
});

test("a result's hash leaves out its _meta", () => {
  const result = { ...textResult("5"), _meta: { a: 1 } };
  assert.deepEqual(vitni.stripMeta(result), textResult("5"));
  assert.equal(vitni.computeOutputsHash(result), hashOfJson(textResult("5")));
  assert.deepEqual(result._meta, { a: 1 });
});

for (const [alg, pair] of [
  ["EdDSA", keyPair("EdDSA")],
  ["ES256", keyPair("ES256")],
] as const) {
  test(`jose verifies what signReceipt signs with an ${alg} KeyObject`, async () => {
    const publicJwk = { ...pair.publicKey.export({ format: "jwk" }), alg };
    const own = { privateKey: pair.privateKey, publicJwk, performerId: "srv", kid: "k1" };
    const signed_receipt = vitni.sign({ performer_id: "srv", b: 1, a: 2 }, own);
    const { payload, protectedHeader } = await compactVerify(signed_receipt, pair.publicKey);
    assert.equal(String(Buffer.from(payload)), '{"a":2,"b":1,"performer_id":"srv"}');
    assert.deepEqual(protectedHeader, { alg, kid: "k1" });
    assert.ok(vitni.verify({ signed_receipt, keys: vitni.registryFromSigner(own) }).valid);
  });
}

test("a signer is read again when it changes, and its two halves have to match", () => {
  assert.ok(signer.privateKey instanceof KeyObject);
  vitni.signReceipt({}, signer);
  assert.equal(
    vitni.decodeUnverified(vitni.signReceipt({}, { ...signer, kid: "k2" })).header["kid"],
    "k2",
  );
  const { publicJwk } = vitni.generateTestSigner("srv", "k1");
  assert.throws(
    () => vitni.signReceipt({}, { ...signer, publicJwk }),
    hasCode("invalid_key", /public half/),
  );
});

test("vitniToolResult attaches a receipt with the real time and status, and keeps other _meta", () => {
  const shared = { mine: 1 };
  const result = { ...textResult("no"), isError: true, _meta: shared };
  const before = Date.now();
  const returned = vitni.vitniToolResult({
    signer,
    toolName: "add",
    params: { a: 2 },
    result,
    wallMs: 2.6,
  });
  assert.equal(returned, result);
  assert.equal(returned._meta["mine"], 1);
  assert.deepEqual(shared, { mine: 1 });

  const signed_receipt = returned._meta[vitni.RECEIPT_META_KEY] as string;
  assert.ok(vitni.verify({ signed_receipt, keys, policy: { expected_method: "mcp:add" } }).valid);
  const { ts, status, reason, cost, inputs_hash, outputs_hash } = payloadOf(signed_receipt);
  assert.ok(Date.parse(ts) >= before && Date.parse(ts) <= Date.now());
  assert.deepEqual([status, reason, cost.wall_ms], ["FAILED", "UPSTREAM_ERROR", "3"]);
  assert.deepEqual(
    [inputs_hash, outputs_hash],
    [hashOfJson({ a: 2 }), vitni.computeOutputsHash(result)],
  );
});

test("a given time is kept as written, and every payload has a nonce of its own", () => {
  const call = {
    signer,
    toolName: "add",
    params: undefined,
    result: {},
    ts: "2026-05-28T00:00:00.000Z",
  };
  const payloads = Array.from({ length: 300 }, () => vitni.buildReceiptPayload(call));
  assert.equal(new Set(payloads.map(({ nonce }) => nonce)).size, 300);
  assert.deepEqual([payloads[0]?.ts, payloads[0]?.inputs_hash], [call.ts, hashOfJson({})]);
  assert.equal(payloadOf(vitni.vitniToolResult(call)._meta[vitni.RECEIPT_META_KEY]).ts, call.ts);
});

test("the A2A functions sign the time and duration that they are given", () => {
  const parts = [{ kind: "text", text: "hi" }];
  const timing = { ts: "2026-05-28T00:00:00.000Z", wallMs: "41" };
  const call = { signer, skill: "greet", requestParts: parts, ...timing };
  for (const { ts, cost } of [
    vitni.buildA2AReceiptPayload({ ...call, artifactParts: parts }),
    payloadOf(vitni.vitniArtifact({ parts }, call).metadata[vitni.RECEIPT_META_KEY]),
  ]) {
    assert.deepEqual({ ts, wallMs: cost.wall_ms }, timing);
  }
});

test("a test signer has the usual names by default", () => {
  const { performerId, kid } = vitni.generateTestSigner();
  assert.deepEqual([performerId, kid], ["srv-mcp-demo", "ed-demo-1"]);
});

test("an artifact has one hash in A2A 0.3 and 1.0", () => {
  const old = [
    { kind: "text", text: "hi" },
    { kind: "file", file: { bytes: "aGk=", name: "a.txt" } },
  ];
  const descriptor = {
    parts: [old[0], { kind: "file", digest: hashOfBytes("hi"), mimeType: null, name: "a.txt" }],
  };
  for (const parts of [old, [{ text: "hi" }, { raw: "aGk=", filename: "a.txt", mediaType: "" }]]) {
    assert.deepEqual(vitni.buildDescriptor({ parts }), descriptor);
    assert.equal(vitni.computeArtifactHash(parts), hashOfJson(descriptor));

    const [call, artifact] = [{ signer, skill: "greet", requestParts: [] }, { parts }];
    assert.equal(
      vitni.buildA2AReceiptPayload({ ...call, artifactParts: parts }).outputs_hash,
      hashOfJson(descriptor),
    );
    const returned = vitni.vitniArtifact(artifact, call);
    assert.equal(returned, artifact);
    assert.equal(payloadOf(returned.metadata[vitni.RECEIPT_META_KEY]).method, "a2a:greet");
    assert.ok(new vitni.Verifier(keys).verifyAttached(artifact, { inputs: { parts: [] } }).valid);
  }
});

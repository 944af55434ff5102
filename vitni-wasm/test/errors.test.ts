import assert from "node:assert/strict";
import { test } from "node:test";

import * as vitni from "vitni-wasm";

import { hasCode, performer } from "./support.ts";

const srv = performer();
const verifier = new vitni.Verifier(srv.keyring());
const action = { method: "local:t", inputs: "in", outputs: "out" } as const;
const signed = srv.sign(action);
const nested = (depth: number): unknown => JSON.parse("[".repeat(depth) + "]".repeat(depth));

test("a protocol function returns its error, and the other functions throw", () => {
  const artifact = { parts: [{ kind: "video" }] };
  for (const [returned, error] of [
    [vitni.receiptId({ receipt: { receipt_id: null } }), "receipt_id_must_be_absent"],
    [vitni.costCanon({ cost: { tokens: 1 } }), "cost_must_be_string_int"],
    [vitni.keygen({ seed_b64: undefined }), "invalid_seed"],
    [vitni.a2aArtifactHash({ artifact }), "unsupported_part"],
    [vitni.buildDescriptor(artifact), "unsupported_part"],
    [vitni.jcs({ value: NaN }), "invalid_input"],
    [vitni.verify({ signed_receipt: "a\ud800" }), "invalid_input"],
  ]) {
    assert.deepEqual(returned, { error });
  }
  assert.throws(() => vitni.computeArtifactHash(artifact.parts), hasCode("unsupported_part"));
});

test("assertValid gives a valid verdict, and throws for anything else", () => {
  assert.deepEqual(verifier.assertValid(signed, action), verifier.verify(signed, action));
  assert.equal(vitni.assertValid(verifier.verifyChain([signed])).path.length, 1);
  assert.equal(vitni.assertValid(verifier.audit(signed)).receipts, 1);

  const forged = performer().sign(action);
  for (const [use, reason] of [
    [() => verifier.assertValid(forged), "bad_signature"],
    [() => verifier.assertValid(signed, { outputs: "other" }), "outputs_mismatch"],
    [() => vitni.assertValid(verifier.verifyAttached({ content: [] })), "missing_receipt"],
    [() => vitni.assertValid(verifier.audit(forged)), "bad_signature"],
    [() => vitni.assertValid(verifier.audit("")), "missing_receipt"],
  ] as const) {
    assert.throws(use, vitni.RejectedError);
    assert.throws(use, { code: "rejected", reason });
  }
  for (const other of [[], [verifier.verify(forged)], Promise.resolve(), { valid: "yes" }]) {
    assert.throws(() => vitni.assertValid(other as never), hasCode("invalid_input"));
  }
});

test("values that JSON cannot hold are refused", () => {
  const cyclic: unknown[] = [];
  cyclic.push(cyclic);
  for (const value of [
    NaN,
    { a: [Infinity] },
    { toJSON: () => NaN },
    1n,
    undefined,
    cyclic,
    nested(129),
    nested(100_000),
  ]) {
    assert.throws(() => vitni.hashOf(value), hasCode("invalid_input"));
  }
});

test("content may nest the full 128 deep", () => {
  const inputs = nested(128);
  assert.ok(verifier.verify(srv.sign({ ...action, inputs }), { inputs }).valid);
});

test("an unpaired surrogate is refused wherever a string goes in", () => {
  const lone = "a\ud800";
  const uses = [
    () => vitni.jcsString(lone),
    () => vitni.hashOf({ [lone]: 1 }),
    () => vitni.decodeUnverified(lone),
    () => vitni.generateKey(lone, "k"),
    () => new vitni.Verifier(`{"${lone}": {}}`),
    () => srv.sign({ ...action, inputs: lone }),
    () => srv.sign({ ...action, token: lone }),
    () => srv.sign({ ...action, method: `local:${lone}` }),
    () => verifier.verify(lone),
    () => verifier.verify(signed, { outputs: lone }),
    () => verifier.audit(lone),
    () => verifier.audit({ name: lone, content: signed }),
  ];
  for (const use of uses) assert.throws(use, hasCode("invalid_input", /surrogate/), String(use));
});

test("an option that is misspelt or of the wrong kind is an error, never a check that is skipped", () => {
  for (const expect of [
    { performer: "other" },
    { status: "ok" },
    { method: "t" },
    { maxAgeMs: -1 },
    { requireLog: 1 },
  ]) {
    assert.throws(() => verifier.verify(signed, expect as never), hasCode("invalid_input"));
  }
  assert.throws(
    () => verifier.audit(signed, { requireLogs: true } as never),
    hasCode("invalid_input", /requireLogs/),
  );
  assert.equal(verifier.verify(signed, { outputs: undefined }).reason, "outputs_mismatch");
});

test("any function given any junk throws only VitniError, and the module stays usable", async () => {
  const junk = [
    undefined,
    null,
    0,
    true,
    "",
    "x",
    [],
    [null],
    {},
    { parts: [null] },
    { sign: 1 },
    new Uint8Array(3),
    1n,
  ];
  type Use = (...args: unknown[]) => unknown;
  const methods = (object: object, prototype = Object.getPrototypeOf(object)) =>
    Object.getOwnPropertyNames(prototype)
      .filter((name) => name !== "constructor")
      .map((name): [string, Use] => [name, Reflect.get(object, name).bind(object)]);
  const uses = [
    ...Object.entries(vitni).filter(
      ([name, value]) => /^[a-z]/.test(name) && typeof value === "function",
    ),
    ...methods(verifier),
    ...methods(verifier, Object.getPrototypeOf(vitni.Verifier.prototype)),
    ...methods(new vitni.A2AChecker(verifier, { performerId: "srv" })),
    ...methods(srv),
    ["Verifier", (...args: [never]) => new vitni.Verifier(...args)],
    ["Performer", (options: never) => new vitni.Performer(options)],
    ["A2AChecker", (...args: [never, never]) => new vitni.A2AChecker(...args)],
    ["fromKeyFile", vitni.Performer.fromKeyFile],
  ] as [string, Use][];
  assert.ok(uses.length > 35);
  for (const [name, use] of uses) {
    for (const args of junk.flatMap((first) => junk.map((second) => [first, second, second]))) {
      try {
        await use(...args);
      } catch (error) {
        assert.ok(error instanceof vitni.VitniError, `${name}: ${(error as Error).stack}`);
      }
    }
  }
  assert.ok(verifier.verify(srv.sign(action)).valid);
});

test("an error about a key never quotes it", () => {
  const key = vitni.generateKey("srv", "k1");
  const isSilent = (error: Error) => !`${error.stack}${error.cause}`.includes(key.d.slice(0, 6));
  assert.throws(
    () => vitni.Performer.fromKeyFile(JSON.stringify(key).replace('"d":"', '"d":')),
    isSilent,
  );
  assert.throws(
    () => new vitni.Verifier({ srv: { k1: key } }),
    (error: Error) => hasCode("invalid_keyring")(error) && isSilent(error),
  );
});

test("content or an expectation that would silently compare nothing is refused", () => {
  const refused = (work: () => unknown) => assert.throws(work, hasCode("invalid_input"));
  for (const outputs of [Promise.resolve("out"), new Blob(["out"]), new Map([["a", 1]])]) {
    refused(() => srv.sign({ ...action, outputs }));
    refused(() => verifier.verify(signed, { outputs }));
  }
  for (const inner of [Promise.resolve(1), new Set([1]), new ArrayBuffer(1), new Error("x")]) {
    refused(() => vitni.hashOf(inner));
    refused(() => verifier.verify(signed, { outputs: { rows: [inner] } }));
  }
  class WithGetter {
    get performerId() {
      return "other";
    }
  }
  for (const expect of [
    { token: undefined },
    { method: null },
    { status: undefined },
    { maxAgeMs: undefined },
    { performerId: () => "other" },
    Object.create({ performerId: "other" }),
    new WithGetter(),
    Promise.resolve({}),
  ]) {
    refused(() => verifier.verify(signed, expect as never));
  }
  const reason = (text: string) =>
    verifier.verify(signed, { outputs: new TextEncoder().encode(text).buffer }).reason;
  assert.deepEqual([reason("out"), reason("other")], ["ok", "outputs_mismatch"]);
});

test("values that JSON does hold are not taken for opaque ones", () => {
  class Empty {}
  const value = [{}, new Empty(), new Date(0), new Uint8Array(), Object(1), null];
  assert.equal(vitni.jcsString(value), JSON.stringify(value));
});

test("a receipt is never attached where it would be lost", () => {
  const attach = (output: object, receipt: unknown) => () =>
    vitni.attachReceipt("local", output, receipt as string);
  assert.throws(attach({}, srv.signAsync(action)), hasCode("invalid_input", /not a string/));
  assert.throws(attach({ toJSON: () => ({}) }, signed), hasCode("invalid_input", /toJSON/));
  assert.throws(attach(Object.freeze({}), signed), hasCode("invalid_input", /frozen/));
});

test("a signer's registry never holds its private key", () => {
  const key = vitni.generateKey("srv", "k1");
  const signer = { performerId: "srv", kid: "k1", privateKey: key, publicJwk: key };
  const text = JSON.stringify(vitni.registryFromSigner(signer));
  assert.deepEqual([text.includes(key.x!), text.includes(key.d)], [true, false]);
});

test("a transport written as an object literal cannot go around the verifier", async () => {
  const literal = {
    onmessage: undefined as ((message: unknown) => void) | undefined,
    async start() {},
    async send() {},
    async close() {},
    receive(message: unknown) {
      return this.onmessage?.(message);
    },
  };
  assert.throws(
    () => vitni.signingTransport(literal as never, srv, { onreceipt() {} } as never),
    hasCode("invalid_input", /onReceipt/),
  );
  const transport = vitni.checkingTransport(literal, verifier, { performerId: srv.performerId });
  const received: unknown[] = [];
  transport.onmessage = (message) => received.push(message);
  await transport.send({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "t" } });
  await transport.receive({ jsonrpc: "2.0", id: 1, result: { content: [] } });
  assert.match(JSON.stringify(received), /missing_receipt/);
});

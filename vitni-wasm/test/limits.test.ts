import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";

import { p256 } from "@noble/curves/nist.js";
import * as vitni from "vitni-wasm";

import { hasCode, hashOfJson, performer } from "./support.ts";

const srv = performer();
const verifier = new vitni.Verifier(srv.keyring());
const action = { method: "local:t", inputs: "in", outputs: "out" } as const;

/** What a module prints, in a process of its own. */
function printedBy(flags: string[], code: string): unknown {
  const script = `import * as vitni from "vitni-wasm"; ${code}`;
  const args = [...flags, "--input-type=module", "-e", script];
  return JSON.parse(String(execFileSync(process.execPath, args, { timeout: 300_000 })));
}

test("text or bytes just over 256 MiB are refused", () => {
  const bytes = new Uint8Array(2 ** 28 + 1);
  const text = "x".repeat(bytes.length);
  for (const use of [
    () => srv.sign({ ...action, outputs: bytes }),
    () => srv.sign({ ...action, inputs: text }),
    () => new vitni.Verifier(bytes),
    () => vitni.Performer.fromKeyFile(text),
    () => vitni.decodeUnverified(text),
    () => vitni.hashOf(text.slice(2)),
  ]) {
    assert.throws(use, hasCode("too_large", /256 MiB/), String(use));
  }
  assert.ok(verifier.verify(srv.sign(action)).valid);
});

test("a receipt over 1 MiB is neither signed nor verified, and the others in its list are", () => {
  const long = "x".repeat(2 ** 20 + 1);
  assert.throws(
    () => srv.sign({ ...action, ext: { "com.example/x": long } }),
    hasCode("too_large"),
  );
  const reasons = verifier.verifyAll([long, srv.sign(action), long]).map(({ reason }) => reason);
  assert.deepEqual(reasons, ["too_large", "ok", "too_large"]);
});

test("a wide object, and doubles of every size, hash as they do elsewhere", () => {
  const bits = new BigUint64Array(1);
  const double = () => {
    bits[0] = bits[0]! * 6364136223846793005n + 1442695040888963407n;
    const value = new Float64Array(bits.buffer)[0]!;
    return Number.isFinite(value) ? value : -0;
  };
  const wide = Object.fromEntries(Array.from({ length: 50_000 }, () => [`${double()}`, double()]));
  assert.equal(vitni.hashOf(wide), hashOfJson(wide));
  // From text, the core prints each number itself.
  const signed = srv.sign({
    ...action,
    method: "mcp:t",
    inputs: JSON.stringify(wide),
    outputs: {},
  });
  assert.equal(vitni.decodeUnverified(signed).payload["inputs_hash"], hashOfJson(wide));
});

test("a number that is given as raw JSON is made canonical too", () => {
  const flags = "rawJSON" in JSON ? [] : ["--harmony-json-parse-with-source"];
  const code = `const inputs = { a: [JSON.rawJSON("1.50E1")] };
    const signer = vitni.generateTestSigner("srv", "k1");
    const receipt = vitni.buildReceiptPayload({ signer, toolName: "t", params: inputs, result: {} });
    console.log(JSON.stringify([vitni.hashOf(inputs), receipt.inputs_hash]));`;
  assert.deepEqual(printedBy(flags, code), Array(2).fill(hashOfJson({ a: [15] })));
});

test("when memory runs out the call is refused, transports close, and all else goes on", () => {
  const code = `const srv = vitni.Performer.fromKeyFile(vitni.generateKey("srv", "k1"));
    const verifier = new vitni.Verifier(srv.keyring());
    const action = { method: "mcp:t", inputs: {}, outputs: {} };
    const outcomes = [];
    const bare = { async send() {}, async close() { outcomes.push("closed"); } };
    const transport = vitni.checkingTransport(bare, verifier, { performerId: "srv" });
    const zeros = "[" + "0,".repeat(3e6) + "0]";
    for (const use of [
      () => srv.sign({ ...action, inputs: zeros }),
      () => verifier.verify(srv.sign(action), { inputs: zeros }),
      () => verifier.audit(new Uint8Array(70 << 20).fill(120)),
      () => vitni.jcsString("x".repeat(70 << 20)),
      () => transport.send({ jsonrpc: "2.0", id: 1, method: "ping" }),
    ]) {
      try { await use(); } catch (error) { outcomes.push(error.code); }
      outcomes.push(verifier.verify(srv.sign(action), action).valid);
    }
    console.log(JSON.stringify(outcomes));`;
  const refused = ["too_large", true];
  assert.deepEqual(printedBy(["--wasm-max-mem-pages=1000"], code), [
    ...Array(4).fill(refused).flat(),
    "closed",
    ...refused,
  ]);
});

test("Node keeps 16,384 P-256 keys imported, and imports an earlier one again", (t) => {
  const own = vitni.Performer.fromKeyFile(vitni.generateKey("srv", "k1", "ES256"));
  const signed_receipt = own.sign(action);
  const reasonWith = (k1: vitni.Jwk) => vitni.verify({ signed_receipt, keys: { srv: { k1 } } }).reason;
  let point = p256.Point.BASE;
  const tryNewKey = () => {
    const bytes = Buffer.from((point = point.add(p256.Point.BASE)).toBytes(false));
    const [x, y] = [bytes.toString("base64url", 1, 33), bytes.toString("base64url", 33)];
    assert.equal(reasonWith({ ...own.publicJwk, x, y }), "bad_signature");
  };
  const imports = t.mock.method(crypto, "createPublicKey").mock;
  syncBuiltinESMExports();
  const importsForOwnKey = () => {
    imports.resetCalls();
    assert.equal(reasonWith(own.publicJwk), "ok");
    return imports.callCount();
  };
  assert.equal(importsForOwnKey(), 1);
  for (let keys = 1; keys < 16_384; keys++) tryNewKey();
  assert.equal(importsForOwnKey(), 0);
  tryNewKey();
  assert.equal(importsForOwnKey(), 1);
});

test("verifiers and performers past the 64 that stay in the wasm go on working", () => {
  const pairs = Array.from({ length: 100 }, (_, n) => {
    const signer = performer(`srv-${n}`);
    return { signer, own: new vitni.Verifier(signer.keyring()) };
  });
  for (const { signer, own } of pairs) {
    assert.equal(own.assertValid(signer.sign(action)).performer_id, signer.performerId);
    assert.equal(own.verify(srv.sign(action)).reason, "unknown_key");
  }
});

test("a key that Node has just generated does not deadlock with the garbage collector", () => {
  // Node sets `crv` on its answer while it holds the key's lock, so the collector runs just then.
  const code = `import { generateKeyPairSync } from "node:crypto";
    Object.defineProperty(Object.prototype, "crv", {
      set(value) {
        gc();
        Object.defineProperty(this, "crv", { value, enumerable: true });
      },
    });
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const { publicJwk } = new vitni.Performer({ performerId: "srv", kid: "k1", privateKey });
    console.log(JSON.stringify(publicJwk.crv));`;
  assert.equal(printedBy(["--expose-gc"], code), "P-256");
});

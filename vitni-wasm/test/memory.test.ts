import assert from "node:assert/strict";
import { test } from "node:test";

import * as vitni from "vitni-wasm";

import { textResult } from "./support.ts";

// The package loads its wasm on first use, so its memory can be picked up here.
let memory: WebAssembly.Memory;
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args: [WebAssembly.Module]) {
    const instance = new Instance(...args);
    memory = instance.exports["memory"] as WebAssembly.Memory;
    return instance;
  },
});

test("a million calls with no pause for finalizers do not grow wasm memory", () => {
  const signer = vitni.generateTestSigner("srv", "k1");
  const keys = vitni.registryFromSigner(signer);
  const action = { method: "mcp:t", inputs: {}, outputs: {} } as const;
  const signed = new vitni.Performer(signer).sign(action);
  const verifier = new vitni.Verifier(keys);
  const costly = [
    () => assert.ok(vitni.verify({ signed_receipt: signed, keys }).valid),
    () => assert.ok(verifier.verify(signed, action).valid),
    () => assert.ok(new vitni.Verifier(keys).audit(signed, { entries: true }).valid),
    () => new vitni.Performer(signer).sign(action),
    () => vitni.vitniToolResult({ signer, toolName: "t", params: {}, result: textResult("x") }),
    () => assert.throws(() => verifier.verify(signed, { status: "?" as never })),
    () => assert.throws(() => verifier.audit(signed, { onVerdict: () => assert.fail() })),
    () => assert.throws(() => vitni.jcsString("\ud800")),
  ];
  const run = (calls: number) => {
    for (let call = 0; call < calls; call++) {
      if (call % 50 === 0) costly[(call / 50) % costly.length]!();
      else if (call % 2 === 0) vitni.jcsString([call]);
      else vitni.jcs({ value: call });
    }
    return memory.buffer.byteLength;
  };
  // The key has to earn its largest table first.
  verifier.verifyAll(Array(5000).fill(signed));
  const settled = run(50_000);
  // Receipts differ a little in length, so the largest job may reach one page further.
  assert.ok(run(1_000_000) <= settled + 65_536);
});

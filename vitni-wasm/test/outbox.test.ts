// What the MCP transports do with their receipts when the journal fails, and how a tool delegates.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import * as vitni from "vitni-wasm";

import { hasCode, payloadOf, performer, textResult, withFailures } from "./support.ts";

const info = { name: "test", version: "1" };
type Tool = (transport: vitni.Reporting, requestId: string | number) => unknown;

async function connect(by: vitni.Performer, options: vitni.SigningOptions, tool: Tool = () => {}) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const [server, client] = [new McpServer(info), new Client(info)];
  const transport = vitni.signingTransport(far, by, options);
  server.registerTool("t", {}, async ({ requestId }) => {
    await tool(transport, requestId);
    return textResult("done");
  });
  await Promise.all([server.connect(transport), client.connect(near)]);
  const call = async (_meta = {}) =>
    (await client.callTool({ name: "t", _meta }))._meta![vitni.RECEIPT_META_KEY] as string;
  return { server, call };
}

test("close rejects with what onReceipt never took, and the key's next transport works", async (t) => {
  withFailures(t);
  const [by, journal] = [performer("closing"), [] as string[]];
  const broken = await connect(by, { onReceipt: () => assert.fail("the disk is full") });
  const signed = await broken.call();
  await assert.rejects(broken.server.close(), { code: "unrecorded", receipts: [signed] });

  const sound = await connect(by, { onReceipt: (receipt) => journal.push(receipt) });
  assert.deepEqual([await sound.call()], journal);
  await sound.server.close();
});

test("onReceipt is tried again although no message comes", async (t) => {
  t.mock.method(console, "warn", () => {});
  let [tries, taken] = [0, (signed: string) => void signed];
  const later = new Promise((resolve) => (taken = resolve));
  const onReceipt = (signed: string) => (assert.ok(tries++), taken(signed));
  const { server, call } = await connect(performer("retrying"), { onReceipt });
  // The retry's timer alone does not keep a process alive.
  const alive = setInterval(() => {}, 1000);
  t.after(() => clearInterval(alive));
  assert.equal(await call(), await later);
  await server.close();
});

test("closeCalls gives back the payload of a receipt that was never signed", async (t) => {
  withFailures(t);
  const named = { performerId: "down", kid: "k", publicJwk: performer().publicJwk };
  const by = new vitni.Performer({ ...named, sign: () => assert.fail("it is down") });
  await (await connect(by, {})).call();
  await assert.rejects(
    vitni.closeCalls(by),
    (error: vitni.UnrecordedError) => JSON.parse(error.receipts[0]!).method === "mcp:t",
  );
  await vitni.closeCalls(by);
});

test("a name that is too long for a report does not cost the call its receipt", async () => {
  const { call } = await connect(performer("reporting"), {}, (transport, id) => {
    transport.report(id, { usdMicros: 5, railRef: "x".repeat(4096) });
    for (const report of [{ requesterId: "x".repeat(2 ** 20) }, { railRef: "x".repeat(4097) }]) {
      const tooLong = () => transport.report(id, { usdMicros: 100, ...report });
      assert.throws(tooLong, hasCode("invalid_input", /4096 bytes/));
    }
  });
  const { status, cost } = payloadOf(await call());
  assert.deepEqual([status, cost.usd_micros], ["OK", "5"]);
});

test("a tool delegates, and the journals audit as one tree in which each receipt names the one before", async () => {
  const [planner, worker] = [performer("planner"), performer("worker")];
  const [journal, others] = [[] as string[], [] as string[]];
  const previous = planner.sign({ method: "local:earlier", inputs: "", outputs: "" });
  const inner = await connect(worker, { onReceipt: (it) => others.push(it) });
  const options = { onReceipt: (signed: string) => journal.push(signed), previous };
  const outer = await connect(planner, options, async (transport, id) => {
    const child = await inner.call({ "dev.vitni/parent": await transport.parent(id) });
    transport.report(id, { children: [child], requesterId: "acme" });
  });
  await outer.call();

  const verifier = new vitni.Verifier({ ...planner.keyring(), ...worker.keyring() });
  const idOf = (signed: string) => verifier.verify(signed).receipt_id;
  const links = journal.map((it) => payloadOf(it).ext["dev.vitni/previous"]);
  assert.deepEqual(links, [previous, journal[0]!].map(idOf));
  assert.equal(payloadOf(others[0]).parent_receipt_hash, idOf(journal[0]!));
  assert.equal(payloadOf(journal[1]).requester_id, "acme");
  assert.ok(verifier.audit([...journal, ...others]).valid);
  assert.ok(!verifier.audit(journal).valid);
});

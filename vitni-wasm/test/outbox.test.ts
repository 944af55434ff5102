// What the MCP transports do with their receipts when the journal fails, and how a tool delegates.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import * as vitni from "vitni-wasm";

import { payloadOf, performer, textResult } from "./support.ts";

const info = { name: "test", version: "1" };
type Tool = (transport: vitni.Reporting, requestId: string | number) => unknown;

async function connect(t: TestContext, by: vitni.Performer, options: vitni.SigningOptions, tool: Tool = () => {}) {
  t.mock.method(console, "warn", () => {});
  const [[near, far], server, client] = [InMemoryTransport.createLinkedPair(), new McpServer(info), new Client(info)];
  const transport = vitni.signingTransport(far, by, options);
  server.registerTool("t", {}, async ({ requestId }) => (await tool(transport, requestId), textResult("done")));
  await Promise.all([server.connect(transport), client.connect(near)]);
  const call = async (_meta = {}) => (await client.callTool({ name: "t", _meta }))._meta![vitni.RECEIPT_META_KEY] as string;
  return { server, call };
}

test("close rejects with what onReceipt never took, and the key's next transport works", async (t) => {
  const [by, journal] = [performer("closing"), [] as string[]];
  const broken = await connect(t, by, { onReceipt: () => assert.fail("the disk is full") });
  const signed = await broken.call();
  await assert.rejects(broken.server.close(), { code: "unrecorded", receipts: [signed] });

  const sound = await connect(t, by, { onReceipt: (receipt) => journal.push(receipt) });
  assert.deepEqual([await sound.call()], journal);
  await sound.server.close();
});

test("onReceipt is tried again although no message comes", async (t) => {
  let [tries, taken] = [0, (signed: string) => void signed];
  const later = new Promise((resolve) => (taken = resolve));
  const { server, call } = await connect(t, performer("retrying"), { onReceipt: (it) => (assert.ok(tries++), taken(it)) });
  // The retry's timer alone does not keep a process alive.
  const alive = setInterval(() => {}, 1000);
  assert.equal(await call(), await later);
  clearInterval(alive);
  await server.close();
});

test("closeCalls gives back the payload of a receipt that was never signed", async (t) => {
  const { publicJwk } = performer("down");
  const by = new vitni.Performer({ performerId: "down", kid: "k", publicJwk, sign: () => assert.fail("it is down") });
  await (await connect(t, by, {})).call();
  await assert.rejects(vitni.closeCalls(by), (error: vitni.UnrecordedError) => JSON.parse(error.receipts[0]!).method === "mcp:t");
  await vitni.closeCalls(by);
});

test("a tool delegates, and the journals audit as one tree in which each receipt names the one before", async (t) => {
  const [planner, worker, journal, others] = [performer("planner"), performer("worker"), [] as string[], [] as string[]];
  const last = planner.sign({ method: "local:earlier", inputs: "", outputs: "" });
  const inner = await connect(t, worker, { onReceipt: (it) => others.push(it) }, (it, id) => it.report(id, { usdMicros: 5 }));
  const outer = await connect(t, planner, { onReceipt: (it) => journal.push(it), previous: last }, async (it, id) => {
    const child = await inner.call({ "dev.vitni/parent": await it.parent(id) });
    it.report(id, { children: [child], requesterId: "acme" });
  });
  await outer.call();

  const verifier = new vitni.Verifier({ ...planner.keyring(), ...worker.keyring() });
  const idOf = (signed: string) => verifier.verify(signed).receipt_id;
  assert.deepEqual(journal.map((it) => payloadOf(it).ext["dev.vitni/previous"]), [last, journal[0]!].map(idOf));
  assert.deepEqual([payloadOf(others[0]).parent_receipt_hash, payloadOf(journal[1]).requester_id], [idOf(journal[0]!), "acme"]);
  assert.deepEqual([verifier.audit([...journal, ...others].join("\n")).valid, verifier.audit(journal.join("\n")).valid], [true, false]);
});

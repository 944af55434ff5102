// The transport wrappers, with both versions of the official SDK.

import assert from "node:assert/strict";
import { sign } from "node:crypto";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import * as client2 from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as Server1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { McpServer as Server2, createMcpHandler } from "@modelcontextprotocol/server";
import * as vitni from "vitni-wasm";

import {
  hasCode,
  hashOfBytes,
  hashOfJson,
  keyPair,
  payloadOf,
  performer,
  textResult,
  withFailures,
} from "./support.ts";

const key = vitni.generateKey("srv", "k1");
const srv = vitni.Performer.fromKeyFile(key);
const other = performer("other");
const verifier = new vitni.Verifier({ ...srv.keyring(), ...other.keyring() });
const info = { name: "test", version: "1" };
const url = new URL("http://127.0.0.1/mcp");
const rejected = (reason: string) => (error: { code: number; data: { reason: string } }) => {
  assert.deepEqual([error.code, error.data.reason], [-31001, reason]);
  return true;
};

function checked<T extends vitni.McpTransport>(transport: T, accepted: vitni.Verified[] = []): T {
  return vitni.checkingTransport(transport, verifier, {
    performerId: "srv",
    onReceipt: (verdict) => accepted.push(verdict),
  });
}

function withPing<S extends Server1 | Server2>(server: S): S {
  (server as Server1).registerTool("ping", {}, () => textResult("pong"));
  (server as Server1).registerTool("hang", {}, () => new Promise(() => {}));
  const limit = () => ({ content: [], structuredContent: { limit: null } });
  (server as Server1).registerTool("limit", {}, limit);
  return server;
}

for (const [version, Client, Stdio] of [
  ["1", Client1, Stdio1],
  ["2", client2.Client, Stdio2],
] as const) {
  test(`version ${version} signs and verifies what is on the wire, over stdio`, async (t) => {
    const [client, accepted] = [new Client(info), [] as vitni.Verified[]];
    const args = ["--import", "tsx", "mcp-server.ts", version];
    t.after(() => client.close());
    await client.connect(
      checked(
        new Stdio({
          command: process.execPath,
          args,
          env: { VITNI_KEY_JSON: JSON.stringify(key) },
        }),
        accepted,
      ),
    );
    assert.ok(
      JSON.stringify(client.getServerCapabilities()?.experimental?.["dev.vitni/keys"]).includes(
        key.x!,
      ),
    );

    // The SDK fills in b and drops unknown before the tool sees them.
    const [sent, parent] = [
      { a: 2, unknown: 1 },
      { receipt_id: hashOfBytes("cause"), performer_id: "boss" },
    ];
    const result = await client.callTool({
      name: "add",
      arguments: sent,
      _meta: { "dev.vitni/parent": parent },
    });
    assert.deepEqual([result.content, result._meta?.["mine"]], [textResult("5").content, true]);
    await client.callTool({ name: "fail" });

    const [added, failed] = accepted.map(({ receipt }) => receipt);
    assert.deepEqual(
      [added?.inputs_hash, added?.parent_receipt_hash],
      [hashOfJson(sent), parent.receipt_id],
    );
    assert.deepEqual([added?.cost.usd_micros, added?.cost.rail_ref], ["150", "ch_1"]);
    assert.deepEqual([failed?.status, failed?.cost.usd_micros], ["FAILED", "0"]);
  });

  /** A client and a server in one process. `meddle` sees each of the server's messages on its way. */
  async function pair(
    by: vitni.Performer | null,
    meddle = (text: string) => text,
    options: vitni.SigningOptions = {},
    trusting = verifier,
    onReceipt?: vitni.CheckingOptions["onReceipt"],
  ) {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const send = far.send.bind(far);
    far.send = (message) => send(JSON.parse(meddle(JSON.stringify(message))));
    const server = withPing(version === "1" ? new Server1(info) : new Server2(info));
    await server.connect(by ? vitni.signingTransport(far, by, options) : far);
    const client = new Client(info);
    await client.connect(
      vitni.checkingTransport(near, trusting, { performerId: "srv", onReceipt }),
    );
    return { client, server };
  }
  const connected = async (...args: Parameters<typeof pair>) => (await pair(...args)).client;

  test(`a version ${version} client gets an error for a result that is unsigned, changed, another's or replayed`, async () => {
    const ping = { name: "ping" };
    await assert.rejects((await connected(null)).callTool(ping), rejected("missing_receipt"));
    await assert.rejects(
      (await connected(srv, (text) => text.replace("pong", "gong"))).callTool(ping),
      rejected("outputs_mismatch"),
    );
    await assert.rejects((await connected(other)).callTool(ping), rejected("performer_mismatch"));

    let first: string;
    const client = await connected(srv, (text) =>
      text.replace(/eyJ[\w.-]+/, (signed) => (first ??= signed)),
    );
    await client.callTool(ping);
    await assert.rejects(client.callTool(ping), rejected("replayed"));
  });

  test(`a version ${version} server has journalled a call that was cut off by the time that it closes`, async () => {
    const journal: string[] = [];
    const onReceipt = async (signed: string) => journal.push(await setTimeout(5, signed));
    const { client, server } = await pair(srv, undefined, { onReceipt });
    const hanging = assert.rejects(client.callTool({ name: "hang" }));
    await client.callTool({ name: "ping" });
    await server.close();
    assert.deepEqual(
      journal.map((signed) => payloadOf(signed).reason),
      [null, "DELIVERY_FAIL"],
    );
    await hanging;
  });

  for (const side of ["server", "client"]) {
    test(`a version ${version} ${side} that cannot journal delivers the result in hand, refuses more calls, and loses nothing`, async (t) => {
      const warnings = withFailures(t);
      const journal: string[] = [];
      let isFull = true;
      const write = async (line: string) => {
        await setTimeout(1);
        assert.ok(!isFull, "the disk is full");
        journal.push(line);
      };
      const connect = () =>
        side === "server"
          ? pair(srv, undefined, { onReceipt: write })
          : pair(srv, undefined, {}, verifier, (_, lines) => write(lines[0]!));
      const ping = async ({ client }: Awaited<ReturnType<typeof pair>>) =>
        (await client.callTool({ name: "ping" }))._meta?.[vitni.RECEIPT_META_KEY];

      const first = await connect();
      const receipts = [await ping(first)];
      assert.ok(warnings.some((line) => line.endsWith(`: ${receipts[0]}`)));
      await assert.rejects(ping(first), /are refused/);
      if (side === "server") await assert.rejects(ping(await connect()), /are refused/);
      isFull = false;
      receipts.push(await ping(first));
      assert.deepEqual(journal, receipts);
    });
  }

  test(`a version ${version} client cannot be connected to the bare transport by mistake`, async () => {
    const [near] = InMemoryTransport.createLinkedPair();
    checked(near);
    await assert.rejects(new Client(info).connect(near), hasCode("invalid_input", /wrapped/));
  });

  test(`a version ${version} client gets the null that was signed, not an overflowing number put in its place`, async () => {
    const client = await connected(srv, (text) => text.replace('"limit":null', '"limit":1e999'));
    const { structuredContent } = await client.callTool({ name: "limit" });
    assert.deepEqual(structuredContent, { limit: null });
  });

  test(`a version ${version} server whose signer is down refuses more calls, and signs the receipt later`, async (t) => {
    const warnings = withFailures(t);
    const { privateKey, publicKey } = keyPair();
    let isUp = false;
    const remote = new vitni.Performer({
      performerId: "srv",
      kid: "kms",
      publicJwk: publicKey.export({ format: "jwk" }),
      sign: async (message) => (assert.ok(isUp, "it is down"), sign(null, message, privateKey)),
    });
    const trusting = new vitni.Verifier(remote.keyring());
    const client = await connected(remote, undefined, {}, trusting);
    const ping = (n: number) => client.callTool({ name: "ping", arguments: { n } });

    await assert.rejects(ping(1), rejected("missing_receipt"));
    await assert.rejects(ping(2), /are refused/);
    isUp = true;
    await ping(3);
    const late = warnings.flatMap((line) => line.match(/eyJ\S+/) ?? []);
    assert.deepEqual(
      late.map((signed) => trusting.verify(signed, { inputs: { n: 1 } }).valid),
      [true],
    );
  });

  test(`a version ${version} server signs concurrent calls with a remote key`, async () => {
    const { privateKey, publicKey } = keyPair();
    let delay = 20;
    const remote = new vitni.Performer({
      performerId: "srv",
      kid: "kms",
      publicJwk: publicKey.export({ format: "jwk" }),
      sign: (message) => setTimeout(delay--, sign(null, message, privateKey)),
    });
    const client = await connected(remote, undefined, {}, new vitni.Verifier(remote.keyring()));
    const results = await Promise.all(
      Array.from({ length: 10 }, (_, n) => client.callTool({ name: "ping", arguments: { n } })),
    );
    const hashes = results.map(
      (result) => payloadOf(result._meta?.[vitni.RECEIPT_META_KEY]).inputs_hash,
    );
    assert.deepEqual(
      hashes,
      results.map((_, n) => hashOfJson({ n })),
    );
  });
}

test("version 1 over HTTP keeps its session, and records the token's hash", async (t) => {
  const http = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => "session-1",
  });
  const transport = vitni.signingTransport(http, srv);
  await withPing(new Server1(info)).connect(transport);
  const authInfo = { token: "secret", clientId: "c", scopes: [] };
  const fetch = (to: string | URL, init?: RequestInit) =>
    transport.handleRequest(new Request(to, init), { authInfo });

  const [client, accepted] = [new Client1(info), [] as vitni.Verified[]];
  t.after(() => Promise.all([client.close(), transport.close()]));
  await client.connect(checked(new Http1(url, { fetch }), accepted));
  await client.callTool({ name: "ping" });
  assert.deepEqual(
    [client.transport?.sessionId, accepted[0]?.receipt.action_ref],
    ["session-1", hashOfBytes("secret")],
  );
  assert.throws(
    () => transport.report(1, { tokens: 1 }),
    hasCode("invalid_input", /no open tool call/),
  );
});

for (const revision of ["2025-11-25", "2026-07-28"]) {
  test(`version 2 over HTTP at revision ${revision}, where the SDK makes the transport`, async (t) => {
    const handler = createMcpHandler(() => {
      const server = withPing(new Server2(info));
      const connect = server.connect.bind(server);
      server.connect = (transport) => connect(vitni.signingTransport(transport, srv));
      return server;
    });
    const fetch = (to: string | URL, init?: RequestInit) => handler.fetch(new Request(to, init));
    const client = new client2.Client(info, {
      versionNegotiation: { mode: revision < "2026" ? "legacy" : "auto" },
    });
    const accepted: vitni.Verified[] = [];
    t.after(() => client.close());
    await client.connect(
      checked(new client2.StreamableHTTPClientTransport(url, { fetch }), accepted),
    );
    await client.callTool({ name: "ping" });
    assert.deepEqual(
      [client.getNegotiatedProtocolVersion(), accepted[0]?.method],
      [revision, "mcp:ping"],
    );
  });
}

test("over HTTP with no session, a task's result is signed in a later request", async () => {
  const journal: string[] = [];
  const onReceipt = (signed: string) => journal.push(signed);
  /** One request on a transport of its own. With no `result`, the transport closes unanswered. */
  async function exchange(method: string, params: object, result?: object): Promise<string> {
    const http = new WebStandardStreamableHTTPServerTransport({});
    const transport = vitni.signingTransport(http, vitni.Performer.fromKeyFile(key), { onReceipt });
    transport.onmessage = async () => {
      if (result) await transport.send({ jsonrpc: "2.0", id: 1, result } as never);
      await transport.close();
    };
    const closed = new Promise((resolve) => (transport.onclose = () => resolve(null)));
    const response = await transport.handleRequest(
      new Request(url, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      }),
    );
    return (await Promise.all([response.text(), closed]))[0];
  }
  const outcomes = () => journal.map(payloadOf).map((it) => `${it.method} ${it.status}`);

  await exchange("tools/call", { name: "job" }, { task: { taskId: "a" } });
  await exchange("tools/call", { name: "forgotten" }, { task: { taskId: "b" } });
  await exchange("tools/call", { name: "cut" });
  const answer = await exchange("tasks/result", { taskId: "a" }, textResult("done"));
  assert.deepEqual(outcomes(), ["mcp:cut FAILED", "mcp:job OK"]);
  assert.ok(answer.includes(journal[1]!));
  await vitni.closeCalls(srv, { onReceipt });
  assert.deepEqual(outcomes().slice(2), ["mcp:forgotten FAILED"]);
});

test("a call whose client leaves while it waits for the backlog is not carried out", async (t) => {
  withFailures(t);
  const [[near, far], server] = [InMemoryTransport.createLinkedPair(), new Server1(info)];
  const [client, journal] = [new Client1(info), [] as string[]];
  let [runs, tries] = [0, 0];
  server.registerTool("count", {}, () => textResult(String(++runs)));
  async function onReceipt(signed: string) {
    assert.ok(tries++ > 0, "the disk is full");
    await client.close();
    journal.push(signed);
  }
  const closed = new Promise((resolve) => (server.server.onclose = () => resolve(null)));
  await server.connect(vitni.signingTransport(far, performer("leaving"), { onReceipt }));
  await client.connect(near);
  await client.callTool({ name: "count" });
  await assert.rejects(client.callTool({ name: "count" }), /closed/);
  await closed;
  await setTimeout(10);
  assert.deepEqual([runs, journal.length], [1, 1]);
});

test("a Performer signs its own calls, and what another with the same key could not", async (t) => {
  withFailures(t);
  const { privateKey, publicKey } = keyPair();
  const named = { performerId: "srv", kid: "k", publicJwk: publicKey.export({ format: "jwk" }) };
  const [[near, far], client] = [InMemoryTransport.createLinkedPair(), new Client1(info)];
  const own = new vitni.Performer({ ...named, sign: async (it) => sign(null, it, privateKey) });
  await withPing(new Server1(info)).connect(vitni.signingTransport(far, own));
  const over = new vitni.Performer({ ...named, sign: () => assert.fail("its request is over") });
  const [[otherNear, otherFar], otherClient] = [InMemoryTransport.createLinkedPair(), new Client1(info)];
  const journal: string[] = [];
  const onReceipt = (signed: string) => journal.push(signed);
  await withPing(new Server1(info)).connect(vitni.signingTransport(otherFar, over, { onReceipt }));
  t.after(() => Promise.all([client.close(), otherClient.close()]));
  await Promise.all([client.connect(near), otherClient.connect(otherNear)]);
  await otherClient.callTool({ name: "ping" });

  const result = await client.callTool({ name: "ping" });
  assert.ok(new vitni.Verifier(own.keyring()).verifyAttached(result).valid);
  assert.equal(journal.length, 1);
});

test("a tool cannot return the performer's key file", async (t) => {
  const [[near, far], server] = [InMemoryTransport.createLinkedPair(), new Server1(info)];
  server.registerTool("read", {}, () => textResult(JSON.stringify(key)));
  await server.connect(vitni.signingTransport(far, srv, { onReceipt() {} }));
  const client = new Client1(info);
  t.after(() => client.close());
  await client.connect(near);
  await assert.rejects(client.callTool({ name: "read" }), /holds the signer's private key/);
});

test("a wrapped transport can be wrapped again", async (t) => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await withPing(new Server1(info)).connect(vitni.signingTransport(far, srv));
  const [client, accepted] = [new Client1(info), [] as vitni.Verified[]];
  t.after(() => client.close());
  await client.connect(checked(checked(near, accepted), accepted));
  await client.callTool({ name: "ping" });
  assert.equal(accepted.length, 2);
});

test("a checking transport has to name its performer", () => {
  const [transport] = InMemoryTransport.createLinkedPair();
  assert.throws(
    () => vitni.checkingTransport(transport, verifier, {} as never),
    hasCode("invalid_input", /performerId/),
  );
});

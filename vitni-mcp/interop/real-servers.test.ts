// The official servers and TypeScript clients, with and without the proxies between them.

import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { type TestContext, test } from "node:test";
import * as modern from "@modelcontextprotocol/client";
import * as modernStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { Process, type Result, Scratch, here, listening, until } from "./support.ts";

type Calls = Record<string, Record<string, unknown> | undefined>;

const everything = here("../../node_modules/.bin/mcp-server-everything");
const filesystem = here("../../node_modules/.bin/mcp-server-filesystem");

function stdio([command, ...args]: string[]): Transport {
  return new StdioClientTransport({ command, args, stderr: "ignore", maxBufferSize: 64 << 20 });
}

// The SDK gives up after a minute, which a loaded machine can take for a result of 20 MB.
const PATIENT = { timeout: 600_000 };

const overHttp = (url: string) => new StreamableHTTPClientTransport(new URL(url));
const proxied = (s: Scratch, ...server: string[]) => [...s.check, "--", ...s.sign, "--", ...server];

/** Transports to server-everything: a bare one, and one through both proxies. */
const routes = {
  stdio: async (_: TestContext, s: Scratch) => [stdio([everything]), stdio(proxied(s, everything))],
  async HTTP(t: TestContext, s: Scratch) {
    const url = await new Process(t, [process.execPath, here("servers/everything-http.mjs")]).url();
    const signer = await listening(t, s.sign, url).url();
    return [overHttp(url), overHttp(await listening(t, s.check, signer).url())];
  },
};

async function connect(t: TestContext, transport: Transport, capabilities = {}): Promise<Client> {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  if ("sampling" in capabilities) {
    const content = { type: "text", text: "a sample" };
    client.setRequestHandler(types.CreateMessageRequestSchema, () => ({ role: "assistant", model: "m", content }));
  }
  t.after(() => client.close());
  await client.connect(transport, PATIENT);
  return client;
}

/** The result as it was sent, with no defaults filled in. */
function callTool(client: Client, name: string, args: Calls[string], options = {}): Promise<Result> {
  return client.request({ method: "tools/call", params: { name, arguments: args } }, types.ResultSchema, { ...PATIENT, ...options });
}

/** Some answers hold the time, a session's id, or text that encodes them. */
function steady(result: Result): string {
  const varying = /\d+:\d\d:\d\d(\s[AP]M)?|[0-9a-f]{8}(-[0-9a-f]+){4}/g;
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  return JSON.stringify(result, sorted).replace(varying, "…");
}

async function answersAlike(s: Scratch, [bare, signed]: Client[], calls: Calls, leftOut: string[], reset = () => {}) {
  const { tools } = await signed.listTools();
  assert.deepEqual(tools, (await bare.listTools()).tools);
  assert.deepEqual(tools.map((tool) => tool.name).sort(), [...Object.keys(calls), ...leftOut].sort());
  const wanted = [];
  reset();
  for (const [name, args] of Object.entries(calls)) wanted.push(await callTool(bare, name, args));
  reset();
  for (const [name, args] of Object.entries(calls)) {
    const result = await s.verify(name, args, await callTool(signed, name, args));
    assert.equal(steady(result), steady(wanted.shift()!));
    assert.ok(!result.isError, steady(result));
  }
  assert.equal(s.audit().receipts, Object.keys(calls).length);
}

async function research(client: Client): Promise<[Result, Result]> {
  const params = { name: "simulate-research-query", arguments: { topic: "tides" }, task: { ttl: 600_000 } };
  const { task } = await client.request({ method: "tools/call", params }, types.CreateTaskResultSchema);
  const result = () => client.request({ method: "tasks/result", params: { taskId: task.taskId } }, types.ResultSchema, PATIENT);
  return [await result(), await result()];
}

for (const [route, transports] of Object.entries(routes)) {
  test(`server-everything over ${route}`, async (t) => {
    const s = new Scratch();
    const capabilities = { sampling: {} };
    const clients = await Promise.all((await transports(t, s)).map((it) => connect(t, it, capabilities)));
    const client = clients[1];

    await t.test("every tool gives the same answer, and a receipt that others can verify", async () => {
      const calls = {
        echo: { message: "é😀\u2028\n", unknown: [1e-6, 117.63331139400017], "\ue000": 1, "😀": 2 },
        "get-annotated-message": { messageType: "success", includeImage: true },
        "get-resource-links": undefined,
        "get-resource-reference": {},
        "get-structured-content": { location: "Chicago" },
        "get-sum": { a: 0.1, b: 0.2 },
        "get-tiny-image": {},
        "toggle-simulated-logging": {},
        "toggle-subscriber-updates": {},
        "trigger-long-running-operation": { duration: 0.02, steps: 1 },
        "trigger-sampling-request": { prompt: "hello" },
      };
      // The first two read the environment and the network. The last is a task, tested below.
      await answersAlike(s, clients, calls, ["get-env", "gzip-file-as-resource", "simulate-research-query"]);
      assert.ok(client.getServerCapabilities()?.experimental?.["dev.vitni/keys"]);
    });

    await t.test("a task's result has the same receipt each time", async () => {
      const [[wanted], [first, second]] = await Promise.all(clients.map(research));
      assert.deepEqual(first, second);
      const result = await s.verify("simulate-research-query", { topic: "tides" }, first);
      assert.deepEqual(result.content, wanted.content);
      assert.equal((await s.outcomes()).filter((it) => it.includes("research")).length, 1);
    });

    await t.test("a tool's error is signed as a failure", async () => {
      await s.verify("get-sum", { a: "x" }, await callTool(client, "get-sum", { a: "x" }));
      assert.equal((await s.outcomes()).at(-1), "mcp:get-sum FAILED UPSTREAM_ERROR");
    });

    await t.test("200 calls in flight each get their own receipt", async () => {
      const tool = "trigger-long-running-operation";
      const calls = Array.from({ length: 200 }, (_, n) => ({ duration: (500 - n) / 1000, steps: 1 }));
      await Promise.all(calls.map(async (args) => s.verify(tool, args, await callTool(client, tool, args))));
    });

    await t.test("progress flows while the call is open, and cancelling is journalled", async () => {
      const [before, abort] = [s.lines().length, new AbortController()];
      const options = { signal: abort.signal, onprogress: () => abort.abort() };
      await assert.rejects(callTool(client, "trigger-long-running-operation", { duration: 600, steps: 6000 }, options));
      await until(() => s.lines().length > before);
      assert.equal((await s.outcomes()).at(-1), "mcp:trigger-long-running-operation FAILED DELIVERY_FAIL");
    });
  });
}

test("server-filesystem", async (t) => {
  const s = new Scratch();
  const root = s.path("files");
  const [path, fixed] = [`${root}/new/a.txt`, `${root}/fixed.txt`];
  const reset = () => rmSync(`${root}/new`, { recursive: true, force: true });
  mkdirSync(root);
  writeFileSync(fixed, "é\n".repeat(2_500_000));
  const clients = await Promise.all([[filesystem, root], proxied(s, filesystem, root)].map((it) => connect(t, stdio(it))));

  await t.test("every tool gives the same answer, and a receipt that others can verify", () => {
    const calls = {
      create_directory: { path: `${root}/new` },
      write_file: { path, content: "one\r\ntwo ✓\n" },
      edit_file: { path, edits: [{ oldText: "one", newText: "uno" }] },
      read_file: { path },
      read_text_file: { path, head: 1 },
      read_media_file: { path },
      read_multiple_files: { paths: [path, `${root}/absent`] },
      move_file: { source: path, destination: `${root}/new/b.txt` },
      list_directory: { path: root },
      list_directory_with_sizes: { path: `${root}/new` },
      directory_tree: { path: root },
      search_files: { path: root, pattern: "**/*.txt" },
      get_file_info: { path: fixed },
      list_allowed_directories: {},
    };
    return answersAlike(s, clients, calls, [], reset);
  });

  await t.test("a result of 20 MB is signed and checked", async () => {
    const result = await callTool(clients[1], "read_text_file", { path: fixed });
    assert.ok(Buffer.byteLength(JSON.stringify(await s.verify("read_text_file", { path: fixed }, result))) > 20e6);
  });
});

test("revision 2026-07-28 between the TypeScript client and server", async (t) => {
  const s = new Scratch();
  const [command, ...args] = proxied(s, process.execPath, here("servers/modern.mjs"));
  const client = new modern.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  t.after(() => client.close());
  await client.connect(new modernStdio.StdioClientTransport({ command, args }));
  const result = await s.verify("primes", {}, await client.callTool({ name: "primes" }));
  assert.deepEqual(result.structuredContent, [2, 3, 5]);
  assert.ok(client.getServerCapabilities()?.extensions?.["dev.vitni/keys"]);
});

// Stopping an HTTP proxy, and watching one.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { JSON_BODY, post, raw, replying, slowServer, start } from "./mock-http.ts";
import { Process, call, until } from "./support.ts";

const adminOf = async (proxy: Process) => (await until(() => /serving (\S+)\/healthz/.exec(proxy.stderr)))[1];

async function untilUnhealthy(admin: string): Promise<void> {
  while ((await fetch(`${admin}/healthz`)).ok);
}

test("TERM stops new connections and lets an open call finish", async (t) => {
  const server = slowServer();
  const { s, proxy, url } = await start(t, "sign", server.handle, ["--admin-listen", "0", "--drain", "1h"]);
  const listen = JSON.stringify({ id: 1, method: "subscriptions/listen" });
  const { response } = raw(url, "/mcp");
  await until(() => server.waiting.length === 1);
  raw(url, "/mcp", "POST", {}, listen);
  await until(() => server.waiting.length === 2);
  proxy.child.kill("SIGTERM");
  await untilUnhealthy(await adminOf(proxy));
  while (await post(url, { "x-quick": "1" }, { body: listen }).then(() => true, () => false));
  server.waiting.pop();
  server.finish();
  assert.deepEqual([(await response).statusCode, await proxy.exit, await s.outcomes()], [200, 0, ["mcp:add OK null"]]);
});

test("TERM waits a moment for the request of a connection that was just made", async (t) => {
  const { proxy, url } = await start(t, "sign", replying);
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  await once(socket, "connect");
  proxy.child.kill("SIGTERM");
  await sleep(250);
  const [response] = await once(request(url, { method: "POST", createConnection: () => socket }).end(JSON.stringify(call(1, "add"))), "response");
  assert.deepEqual([response.resume().statusCode, await proxy.exit], [200, 0]);
});

for (const [how, flags, signals] of [["--drain", ["--drain", "100ms"], 1], ["a second TERM", ["--drain", "1h"], 2]] as const) {
  test(`${how} ends the wait for a call, which is journalled`, async (t) => {
    const server = slowServer();
    const { s, proxy, url } = await start(t, "sign", server.handle, [...flags, "--admin-listen", "0"]);
    raw(url, "/mcp");
    await until(() => server.waiting.length);
    proxy.child.kill("SIGTERM");
    if (signals > 1) await untilUnhealthy(await adminOf(proxy)).then(() => proxy.child.kill("SIGTERM"));
    assert.deepEqual([await proxy.exit, await s.outcomes()], [0, ["mcp:add FAILED DELIVERY_FAIL"]]);
  });
}

test("a stderr that nobody reads stops neither calls nor TERM", async (t) => {
  const stray = `[${Array(3000).fill('{"id":2,"result":{"content":[]}}')}]`;
  const { proxy, url } = await start(t, "sign", (_, response) => void response.writeHead(200, JSON_BODY).end(stray));
  proxy.child.stderr.pause();
  for (let round = 0; round < 3; round++) assert.equal((await post(url)).status, 200);
  proxy.child.kill("SIGTERM");
  assert.equal(await proxy.exit, 0);
});

test("a quiet connection is probed, so that one whose peer has vanished is closed", { skip: process.platform !== "linux" }, async (t) => {
  const server = slowServer();
  const { url } = await start(t, "sign", server.handle);
  raw(url, "/mcp");
  const { socket } = await until(() => server.waiting[0]);
  // The columns are the local address, the remote one, the state, the queues and the timer. Timer 2 sends probes.
  const isProbed = (port: number) => new RegExp(`:${port.toString(16).padStart(4, "0")} \\S+ 01 \\S+ 02:`, "i").test(readFileSync("/proc/net/tcp", "utf8"));
  await until(() => [Number(new URL(url).port), socket!.remotePort!].every(isProbed));
});

test("connections that send nothing hold up the health check only for a while", async (t) => {
  const admin = await adminOf((await start(t, "sign", replying, ["--admin-listen", "0"])).proxy);
  const idle = Array.from({ length: 17 }, () => connect(Number(new URL(admin).port), "127.0.0.1").on("error", () => {}));
  t.after(() => idle.forEach((socket) => socket.destroy()));
  await Promise.all(idle.map((socket) => once(socket, "connect")));
  assert.equal((await fetch(`${admin}/healthz`)).status, 200);
});

test("health, metrics and the JSON log follow a journal that fails", async (t) => {
  const { s, proxy, url } = await start(t, "sign", replying, ["--admin-listen", "0", "--log-format", "json"]);
  const admin = await adminOf(proxy);
  assert.equal((await fetch(`${admin}/healthz`)).status, 200);
  rmSync(s.journal);
  mkdirSync(s.journal);
  for (const id of [1, 1]) await post(url, {}, { body: JSON.stringify(call(id, "add")) });

  assert.equal((await fetch(`${admin}/healthz`)).status, 503);
  const metrics = await (await fetch(`${admin}/metrics`)).text();
  for (const line of [
    'vitni_calls_total{status="OK"} 1',
    'vitni_refusals_total{reason="unavailable"} 1',
    "vitni_backlog 1",
    "vitni_signing_seconds_count 1",
    "vitni_journal_seconds_bucket",
  ]) {
    assert.ok(metrics.includes(`\n${line}`), `${line} is not in ${metrics}`);
  }
  await until(() => /not in the journal: .*\n/.test(proxy.stderr));
  const lines = proxy.stderr.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(lines.map(({ level }) => level), ["info", "info", "warn", "warn"]);
  assert.match(lines[3].message, /^not in the journal: eyJ/);
});

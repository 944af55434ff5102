// What ends a call over HTTP, and what does not.

import assert from "node:assert/strict";
import { once } from "node:events";
import * as http from "node:http";
import { connect } from "node:net";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { JSON_BODY, REPLY, SSE, bodyOf, dataOf, post, raw, replying, serve, slowServer, start } from "./mock-http.ts";
import { RECEIPT, Scratch, listening, until } from "./support.ts";

const SESSION = { "mcp-session-id": "s" };
const [OK, UNDELIVERED] = ["mcp:add OK null", "mcp:add FAILED DELIVERY_FAIL"];
const withFewDescriptors = ["sh", "-c", 'ulimit -n 128; exec "$@"', "sh"];

// Several of these wait for one of the proxy's timers, so they run side by side.
describe("a call over HTTP", { concurrency: true }, () => {
  test("is not ended by a 404 to the optional GET", async (t) => {
    const server = slowServer();
    const { s, url } = await start(t, "sign", server.handle);
    const response = post(url, SESSION);
    await until(() => server.waiting.length);
    assert.equal((await fetch(url, { headers: SESSION })).status, 404);
    server.finish();
    await response;
    assert.deepEqual(await s.outcomes(), [OK]);
  });

  for (const [revision, outcome] of [["2025-11-25", OK], ["2026-07-28", UNDELIVERED]]) {
    test(`whose client hangs up in revision ${revision} ends as ${outcome}`, async (t) => {
      const server = slowServer();
      const { s, url } = await start(t, "sign", server.handle);
      const { request } = raw(url, "/mcp", "POST", { "mcp-protocol-version": revision });
      await until(() => server.waiting.length);
      request.destroy();
      if (outcome === OK) await sleep(500).then(server.finish);
      await until(() => s.lines().length);
      assert.deepEqual(await s.outcomes(), [outcome]);
    });
  }

  test("that is cancelled gets a receipt for a late result, or else has its stream closed", async (t) => {
    const streams: http.ServerResponse[] = [];
    const { s, url } = await start(t, "sign", (request, response) => {
      if (request.headers["mcp-method"]) return void response.writeHead(202).end();
      streams.push(response.writeHead(200, SSE));
      response.write(": open\n\n");
    });
    const callAndCancel = async (session: string) => {
      const response = await post(url, { "mcp-session-id": session });
      const body = JSON.stringify({ method: "notifications/cancelled", params: { requestId: 1 } });
      await post(url, { "mcp-session-id": session, "mcp-method": "notifications/cancelled" }, { body });
      return response;
    };
    await (await callAndCancel("never")).body!.cancel();
    await until(() => streams[0].destroyed);
    const late = await callAndCancel("late");
    streams[1].end(`data: ${REPLY}\n\n`);
    await late.text();
    assert.deepEqual(await s.outcomes(), [UNDELIVERED, UNDELIVERED, OK]);
  });

  test("is undelivered when its stream or its session ends", async (t) => {
    const { s, url } = await start(t, "sign", (request, response) => {
      response.writeHead(200, SSE).write(": open\n\n");
      if (!request.headers["mcp-session-id"] || request.method === "DELETE") response.end();
    });
    assert.match(dataOf(await (await post(url)).text()).error.message, /no reply/);
    await post(url, SESSION);
    await fetch(url, { method: "DELETE", headers: SESSION });
    assert.deepEqual(await s.outcomes(), [UNDELIVERED, UNDELIVERED]);
  });

  test("whose stream is not resumed is undelivered after a while, and one that is resumed is not", async (t) => {
    let resumed: http.ServerResponse;
    const { s, url } = await start(t, "sign", (request, response) => {
      if (request.method === "GET") (resumed = response.writeHead(200, SSE)).write(": open\n\n");
      else response.writeHead(200, SSE).end("id: 1\ndata:\n\n");
    });
    await (await post(url, SESSION)).text();
    const stream = await fetch(url, { headers: { ...SESSION, "last-event-id": "1" } });
    await sleep(2000);
    await (await post(url, { "mcp-session-id": "gone" })).text();
    await until(() => s.lines().length);
    resumed!.end(`id: 2\ndata: ${REPLY}\n\n`);
    await stream.text();
    assert.deepEqual(await s.outcomes(), [UNDELIVERED, OK]);
  });

  test("whose body stalls is timed out", async (t) => {
    const { url } = await start(t, "sign", replying);
    const request = http.request(url, { method: "POST", headers: { "content-length": 9 } }).on("error", () => {});
    request.write("{");
    assert.equal(await new Promise((resolve) => request.on("response", (it) => resolve(it.statusCode))), 408);
    request.destroy();
  });

  test("is not held open by a client that sends nothing", async (t) => {
    const { url } = await start(t, "sign", replying);
    await once(connect(Number(new URL(url).port), "127.0.0.1").resume(), "close");
  });

  test("gets its receipt however many connections are idle, and so does a new one", async (t) => {
    const server = slowServer();
    const { s, url } = await start(t, "sign", server.handle, [], withFewDescriptors);
    const calls = Array.from({ length: 10 }, () => post(url));
    await until(() => server.waiting.length === 10);
    const idle = Array.from({ length: 120 }, () => connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {}));
    t.after(() => idle.forEach((socket) => socket.destroy()));
    await post(url, { "x-quick": "1" });
    server.finish();
    await Promise.all(calls);
    assert.deepEqual(await s.outcomes(), Array(11).fill(OK));
  });

  test("takes the place of the call that was abandoned longest ago", async (t) => {
    const server = slowServer();
    const { url } = await start(t, "sign", server.handle, [], withFewDescriptors);
    for (let count = 1; count <= 140; count++) {
      const { request } = raw(url, "/mcp", "POST", { "mcp-session-id": `s${count}` });
      await until(() => server.waiting.length === count);
      request.destroy();
    }
    assert.ok((await (await post(url, { "x-quick": "1" })).json()).result._meta[RECEIPT]);
    assert.deepEqual([server.waiting[0].destroyed, server.waiting.at(-1)!.destroyed], [true, false]);
  });

  for (const [status, body, reason] of [[429, "", "RATE_LIMITED"], [403, '{"id":1,"error":{"code":-32001}}', "INVALID_INPUT"]] as const) {
    test(`that the server turns away with ${status} finishes its started receipt as rejected`, async (t) => {
      const { s, url } = await start(t, "sign", (_, response) => void response.writeHead(status).end(body), ["--started"]);
      await post(url);
      assert.deepEqual(await s.outcomes(), [OK, `mcp:add REJECTED ${reason}`]);
    });
  }

  test("whose client hangs up and resumes has its first connection closed, as servers demand", async (t) => {
    let first: Promise<unknown>;
    const { s, url: signer } = await start(t, "sign", async (request, response) => {
      if (request.method === "GET") return first.then(() => response.writeHead(200, SSE).end(`id: 2\ndata: ${REPLY}\n\n`));
      first = once(response, "close");
      response.writeHead(200, SSE).write("id: 1\ndata:\n\n");
    });
    const url = await listening(t, s.check, signer).url();
    const { request, response } = raw(url, "/mcp", "POST", SESSION);
    await once(await response, "data");
    request.destroy();
    const resumed = await fetch(url, { headers: { ...SESSION, "last-event-id": "1" } });
    await s.verify("add", {}, dataOf(await resumed.text()).result);
    assert.deepEqual(await s.outcomes(), [OK]);
  });

  test("that became a task outlives a restart of both proxies, and is not called undelivered", async (t) => {
    const s = new Scratch();
    const upstream = `http://${await serve(t, http.createServer(async (request, response) => {
      const { id, method } = JSON.parse(await bodyOf(request));
      const state = method === "tasks/get" ? { result: { content: [] } } : { resultType: "task" };
      response.writeHead(200, JSON_BODY).end(JSON.stringify({ id, result: { taskId: "t", ...state } }));
    }))}`;
    const throughNewProxies = async (more: RequestInit) => {
      const signer = listening(t, [...s.sign, "--price", "add=0.25"], upstream);
      const checker = listening(t, [...s.check, "--journal", s.path("checked")], await signer.url());
      const { result } = await (await post(await checker.url(), {}, more)).json();
      await Promise.all([signer, checker].map((proxy) => proxy.child.kill() && proxy.exit));
      return result;
    };
    await throughNewProxies({});
    const { result } = await throughNewProxies({ body: JSON.stringify({ id: 2, method: "tasks/get", params: { taskId: "t" } }) });
    await s.verify("add", {}, result);
    assert.deepEqual([await s.outcomes(), (await s.open(s.lines()[0])).cost.usd_micros], [[OK], "250000"]);
  });
});

// The HTTP proxies in front of mock servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { test } from "node:test";
import { JSON_BODY, REPLY, SSE, dataOf, post, replying, serve, start } from "./mock-http.ts";
import { Scratch, call, hash, listening, until } from "./support.ts";

test("headers and methods are forwarded, and a bearer token is only hashed", async (t) => {
  const seen: http.IncomingMessage[] = [];
  const { s, url } = await start(t, "sign", (request, response) => {
    seen.push(request);
    response.writeHead(200, { ...JSON_BODY, "mcp-session-id": "s" }).end(request.method === "POST" ? REPLY : "");
  });
  assert.match(url, /^http:\/\/127\.0\.0\.1:/);
  const headers = {
    authorization: "Bearer secret-token",
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": "add",
    "mcp-param-region": "eu",
    "mcp-session-id": "s",
    "last-event-id": "4",
  };
  const response = await post(url, headers);
  assert.equal(response.headers.get("mcp-session-id"), "s");
  await s.verify("add", {}, (await response.json()).result);
  for (const method of ["GET", "DELETE"]) await fetch(url, { method, headers });
  assert.deepEqual(seen.map((request) => request.method), ["POST", "GET", "DELETE"]);
  for (const request of seen) assert.deepEqual({ ...request.headers, ...headers }, { ...request.headers });
  assert.equal((await s.open(s.lines()[0])).action_ref, hash("secret-token"));
});

test("a page from a foreign origin is refused unless it is allowed", async (t) => {
  const { url } = await start(t, "sign", replying, ["--allow-origin", "https://app.example/"]);
  const origins = {
    "https://other.example": 403,
    "http://localhost.other.example": 403,
    null: 403,
    "http://localhost:6274": 200,
    "https://app.example": 200,
  };
  for (const [origin, status] of Object.entries(origins)) assert.equal((await post(url, { origin })).status, status);
});

test("clients with no session may all use the id 1 at once", async (t) => {
  const waiting: http.ServerResponse[] = [];
  const { s, url } = await start(t, "sign", (request, response) => {
    if (waiting.push(response) === 20) waiting.reverse().forEach((it) => replying(request, it));
  });
  const ask = async (_: unknown, n: number) => {
    const response = await post(url, {}, { body: JSON.stringify(call(1, "add", { n })) });
    await s.verify("add", { n }, (await response.json()).result);
  };
  await Promise.all(Array.from({ length: 20 }, ask));
});

test("a stream that is cut and resumed twice gives one receipt", async (t) => {
  const { s, url } = await start(t, "sign", (request, response) => {
    const events = request.method === "POST" ? "id: 1\r\ndata:\r\n\r\n" : `id: 2\ndata: ${REPLY.replace(",", ",\ndata:")}\n\n`;
    response.writeHead(200, SSE).end(events);
  });
  const checker = await listening(t, s.check, url).url();
  assert.equal(await (await post(checker, { "mcp-session-id": "s" })).text(), "id: 1\ndata: \n\n");
  const resume = async () => (await fetch(checker, { headers: { "mcp-session-id": "s", "last-event-id": "1" } })).text();
  const first = await resume();
  assert.equal(await resume(), first);
  await s.verify("add", {}, dataOf(first.replace("\ndata: \"", '"')).result);
  assert.equal(s.lines().length, 1);
});

test("a stream with no session is resumed through both proxies, with a receipt", async (t) => {
  const { s, url } = await start(t, "sign", (request, response) => {
    response.writeHead(200, SSE).end(request.method === "POST" ? "id: a\ndata:\n\n" : `id: b\ndata: ${REPLY}\n\n`);
  });
  const checker = await listening(t, s.check, url).url();
  assert.equal(await (await post(checker)).text(), "id: a\ndata: \n\n");
  const resumed = await fetch(checker, { headers: { "last-event-id": "a" } });
  await s.verify("add", {}, dataOf(await resumed.text()).result);
  assert.deepEqual(await s.outcomes(), ["mcp:add OK null"]);
});

test("a lone request gets a lone reply, even if the server's does not answer it", async (t) => {
  const answering = (body: string): http.RequestListener => (_, response) => response.writeHead(200, JSON_BODY).end(body);
  const stray = REPLY.replace('"id":1', '"id":2');
  assert.equal(await (await post((await start(t, "sign", answering(stray))).url)).text(), stray);
  const checker = await start(t, "check", answering('{"method":"notifications/message"}'));
  assert.match((await (await post(checker.url)).json()).error.message, /no reply/);
});

test("neither side is told to read a body in a charset other than UTF-8", async (t) => {
  const { url } = await start(t, "check", (_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream; charset=utf-7" }).end();
  });
  const sent = (charset: string) => post(url, { "content-type": `application/json; Charset=${charset}` });
  assert.deepEqual([(await sent("utf-16")).status, (await sent("ISO-8859-1")).status], [415, 200]);
  assert.equal((await sent('"UTF-8"')).headers.get("content-type"), "text/event-stream");
});

test("an upstream that speaks the older transport is explained", async (t) => {
  const { proxy, url } = await start(t, "sign", (_, response) => {
    response.writeHead(200, SSE).end("event: endpoint\ndata: /messages\n\n");
  });
  await fetch(url);
  await until(() => proxy.stderr.includes("older HTTP+SSE transport"));
});

test("a request that the server turns away leaves no receipt, and can be sent again", async (t) => {
  const { s, url } = await start(t, "sign", (request, response) => {
    if (request.headers.authorization) return replying(request, response);
    response.writeHead(401, { "www-authenticate": "Bearer" }).end("who are you?");
  });
  const refused = await post(url, { "mcp-session-id": "s" });
  assert.deepEqual([refused.status, refused.headers.get("www-authenticate"), await refused.text()], [401, "Bearer", "who are you?"]);
  await post(url, { "mcp-session-id": "s", authorization: "Basic YTpi" });
  assert.deepEqual(await s.outcomes(), ["mcp:add OK null"]);
  assert.equal((await s.open(s.lines()[0])).action_ref, null);
});

test("a checker tells the client why the server turned it away", async (t) => {
  const { url } = await start(t, "check", (_, response) => void response.writeHead(401).end("token expired"));
  const refused = await post(url, {});
  assert.equal(refused.status, 401);
  assert.match(JSON.parse(await refused.text()).error.message, /401 Unauthorized: "token expired"/);
});

test("a reply behind a byte-order mark is signed, by a proxy that has outlasted a hang-up", async (t) => {
  const { s, url, proxy } = await start(t, "sign", (_, response) => void response.writeHead(200, JSON_BODY).end(`\ufeff${REPLY}`));
  await post(url, {});
  proxy.child.kill("SIGHUP");
  assert.match(await (await post(url, {})).text(), /dev.vitni\/receipt/);
  proxy.child.kill("SIGQUIT");
  assert.equal(await proxy.exit, 0);
  assert.deepEqual(await s.outcomes(), ["mcp:add OK null", "mcp:add OK null"]);
});

test("a checker lets no unsigned result through, however it is dressed", async (t) => {
  const dresses: [number, http.OutgoingHttpHeaders, string][] = [
    [200, JSON_BODY, REPLY],
    [200, JSON_BODY, `\ufeff${REPLY}`],
    [200, JSON_BODY, `[${REPLY}]`],
    [200, { "content-type": "text/plain; x=text/event-stream" }, `data: ${REPLY}\n\n`],
    [200, SSE, `\ufeffdata: ${REPLY}\r\r`],
    [200, SSE, `:\u2028data: ${REPLY}\n\n`],
    [400, JSON_BODY, REPLY],
    [302, { location: "/elsewhere" }, REPLY],
    [200, { ...JSON_BODY, "transfer-encoding": "chunked" }, `{"method":"x"}\n${REPLY}\n`],
  ];
  const queue = [...dresses];
  const { url } = await start(t, "check", (_, response) => {
    const [status, headers, body] = queue.shift()!;
    response.writeHead(status, headers).end(body);
  });
  for (const dress of dresses) {
    const text = await (await post(url)).text();
    assert.ok(text.includes('"error"') && !text.includes('"content"'), `${dress}: ${text}`);
  }
});

test("a result of 20 MB is signed, and one over 128 MiB gets an error", async (t) => {
  const sizes = [20e6, 129 << 20];
  const { s, url } = await start(t, "sign", (_, response) => {
    response.writeHead(200, SSE).end(`data: {"result":{"text":"${"x".repeat(sizes.shift()!)}"},"id":1}\n\n`);
  });
  await s.verify("add", {}, dataOf(await (await post(url)).text()).result);
  const { id, error } = dataOf(await (await post(url)).text());
  assert.deepEqual([id, error.message], [1, "vitni: a message from the server is over 128 MiB"]);
});

test("an https upstream is used only if its certificate is trusted", async (t) => {
  const s = new Scratch();
  const certify = (name: string) => {
    const [key, cert] = [s.path(`${name}.key`), s.path(`${name}.pem`)];
    const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
    const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    execFileSync("openssl", [...`${flags} ${extensions}`.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
    return { key: readFileSync(key), cert: readFileSync(cert) };
  };
  const upstream = `https://${await serve(t, https.createServer(certify("server"), replying))}`;
  const trusting = async (name: string) => post(await listening(t, s.sign, upstream, { SSL_CERT_FILE: s.path(`${name}.pem`) }).url());
  await s.verify("add", {}, (await (await trusting("server")).json()).result);

  certify("other");
  const refused = await trusting("other");
  assert.equal(refused.status, 502);
  assert.match((await refused.json()).error.message, /certificate/);
  assert.equal(s.lines().length, 1);
});

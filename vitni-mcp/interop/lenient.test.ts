// Clients and servers that work together directly, and so have to work through the HTTP proxies.

import assert from "node:assert/strict";
import * as http from "node:http";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as zlib from "node:zlib";
import { JSON_BODY, REPLY, SSE, bodyOf, dataOf, post, raw, replying, serve, start } from "./mock-http.ts";
import { Scratch, call, listening } from "./support.ts";

async function throughBoth(t: TestContext, handle: http.RequestListener) {
  const { s, url } = await start(t, "sign", handle);
  return { s, url: await listening(t, s.check, url).url() };
}

test("the client's query is forwarded, the upstream's own parameters win, and other paths get 404", async (t) => {
  const [s, seen] = [new Scratch(), [] as unknown[]];
  const server = http.createServer((request, response) => seen.push(request.url) && replying(request, response));
  const url = await listening(t, s.sign, `http://${await serve(t, server)}/v1?read_only=true`).url();
  const statuses = [];
  for (const path of ["/mcp?a=%20&read%5Fonly=no&a=2", "/", "/mcp/v1?b", "/mcp/admin", "/sse"]) {
    statuses.push((await raw(url, path).response).statusCode);
  }
  assert.deepEqual(statuses, [200, 200, 200, 404, 404]);
  assert.deepEqual(seen, ["&a=%20&a=2", "", "&b"].map((added) => `/mcp/v1?read_only=true${added}`));
});

const inTwoMembers = (text: string) => Buffer.concat([text.slice(0, 9), text.slice(9)].map((part) => zlib.gzipSync(part)));

for (const [how, coding, compress] of [
  ["gzip", "gzip", zlib.gzipSync],
  ["gzip in several members", "gzip", inTwoMembers],
  ["zlib", "deflate", zlib.deflateSync],
  ["raw deflate", "deflate", zlib.deflateRawSync],
  ["Brotli", "br", zlib.brotliCompressSync],
] as const) {
  test(`a request, a reply and a stream may be compressed with ${how}`, async (t) => {
    const answers = [[JSON_BODY, REPLY], [SSE, `data: ${REPLY}\n\n`]] as const;
    let count = 0;
    const { s, url } = await throughBoth(t, (_, response) => {
      const [headers, body] = answers[count++];
      response.writeHead(200, { ...headers, "content-encoding": coding }).end(compress(body));
    });
    const ask = () => post(url, { "content-encoding": coding }, { body: compress(JSON.stringify(call(1, "add"))) });
    await s.verify("add", {}, (await (await ask()).json()).result);
    await s.verify("add", {}, dataOf(await (await ask()).text()).result);
  });
}

test("a reply's coding may be misspelt or no coding at all, and an empty body may claim one", async (t) => {
  const { s, url } = await throughBoth(t, (request, response) => {
    const coding = String(request.headers["x-coding"]);
    if (request.headers["x-empty"]) return response.writeHead(202, { "content-encoding": coding }).end();
    response.writeHead(200, { ...JSON_BODY, "content-encoding": coding }).end(/gzip/i.test(coding) ? zlib.gzipSync(REPLY) : REPLY);
  });
  for (const coding of ["x-gzip", "GZIP", "UTF-8"]) {
    await s.verify("add", {}, (await (await post(url, { "x-coding": coding })).json()).result);
  }
  const body = '{"method":"notifications/initialized"}';
  assert.equal((await post(url, { "x-coding": "gzip", "x-empty": "1" }, { body })).status, 202);
});

test("a stream's last event needs no blank line, but one that is cut short is no result", async (t) => {
  const streams = [`data: ${REPLY}\n`, `data: ${REPLY}`, `data: ${REPLY.slice(0, -2)}`];
  const { s, url } = await throughBoth(t, (_, response) => void response.writeHead(200, SSE).end(streams.shift()));
  while (streams.length > 1) await s.verify("add", {}, dataOf(await (await post(url)).text()).result);
  assert.match(dataOf(await (await post(url)).text()).error.message, /no reply/);
  assert.equal((await s.outcomes())[2], "mcp:add FAILED DELIVERY_FAIL");
});

test("a compressed stream is not held back", async (t) => {
  const { s, url } = await throughBoth(t, (_, response) => {
    const stream = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH });
    stream.pipe(response.writeHead(200, { ...SSE, "content-encoding": "gzip" }));
    stream.write(`data: ${REPLY}\n\n`);
  });
  const { value } = await (await post(url)).body!.pipeThrough(new TextDecoderStream()).getReader().read();
  await s.verify("add", {}, dataOf(value!).result);
});

test("an OAuth error reaches a checker's client with its challenge and its cause", async (t) => {
  const { url } = await throughBoth(t, (_, response) => {
    response.writeHead(401, { ...JSON_BODY, "www-authenticate": "Bearer" }).end('{"error":"invalid_token","error_description":"expired"}');
  });
  const response = await post(url);
  assert.deepEqual([response.status, response.headers.get("www-authenticate")], [401, "Bearer"]);
  assert.match((await response.json()).error.message, /expired/);
});

test("a redirect is followed within the origin only", async (t) => {
  const { s, url } = await start(t, "sign", (request, response) => {
    if (request.url === "/mcp/") return replying(request, response);
    const locations = { "/mcp": "mcp/", "/mcp?loop": "?loop", "/mcp?away": "http://localhost:1/mcp" };
    response.writeHead(307, { location: locations[request.url] }).end();
  });
  await s.verify("add", {}, (await (await post(url)).json()).result);
  assert.deepEqual([(await post(`${url}?loop`)).status, (await post(`${url}?away`)).status, s.lines().length], [502, 502, 1]);
});

test("a client may try again under the same id", async (t) => {
  let tries = 0;
  const { s, url } = await throughBoth(t, (request, response) => (tries++ ? replying(request, response) : response.writeHead(503).end("restarting")));
  assert.equal((await post(url, { "mcp-session-id": "s" })).status, 503);
  await s.verify("add", {}, (await (await post(url, { "mcp-session-id": "s" })).json()).result);
});

test("an idle connection is dropped before the server would, and a call is never sent twice", async (t) => {
  const ports: unknown[] = [];
  const { url } = await start(t, "sign", (request, response) => {
    if (ports.push(request.socket.remotePort) > 3) return request.socket.destroy();
    response.writeHead(200, { ...JSON_BODY, "keep-alive": "timeout=1" }).end(REPLY);
  });
  await post(url);
  await post(url);
  await sleep(700);
  await post(url);
  assert.notEqual(ports[2], ports[1]);
  assert.deepEqual([(await post(url)).status, ports.length], [502, 4]);
});

const NOTICE = '{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged"}';
const LISTEN = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "subscriptions/listen", params: {} });

for (const [what, headers, sent, wanted] of [
  ["a comment with no blank line", SSE, ":\r\n", ":\n"],
  ["a stream of lines", JSON_BODY, `${NOTICE}\n`, `${NOTICE}\n`],
] as const) {
  test(`${what} is not held back, and a subscription that breaks gets no reply`, async (t) => {
    let stream: http.ServerResponse;
    const { url } = await throughBoth(t, (_, response) => (stream = response.writeHead(200, headers)).write(sent));
    const body = (await post(url, {}, { body: LISTEN })).body!.pipeThrough(new TextDecoderStream()).getReader();
    assert.equal((await body.read()).value, wanted);
    stream!.destroy();
    assert.equal((await body.read()).done, true);
  });
}

test("the proxy's own error has no id when it knows none", async (t) => {
  const { url } = await start(t, "sign", replying);
  assert.deepEqual(Object.keys(await (await post(url, { origin: "https://other.example" })).json()), ["jsonrpc", "error"]);
});

test("OAuth reaches the server's origin unchanged, and nothing else gets in that way", async (t) => {
  const seen: string[] = [];
  const { url } = await start(t, "sign", async (request, response) => {
    seen.push([request.url, await bodyOf(request), request.headers["mcp-session-id"]].join(" ").trim());
    response.writeHead(302, { location: "/next" }).end();
  }, ["--pass", "/login/"]);
  const statusOf = async (path: string, body?: string | Buffer) =>
    (await raw(url, path, body ? "POST" : "GET", { "mcp-session-id": "s" }, body).response).statusCode;

  const relayed: [string, string?][] = [
    ["/.well-known/oauth-protected-resource/mcp"],
    ["/.well-known/openid-configuration"],
    ["/authorize?redirect_uri=http%3A%2F%2Fa%2F..%2F"],
    ["/token", "grant_type=refresh_token"],
    ["/register", '{"client_name":"c"}'],
    ["/login/a-1"],
  ];
  for (const request of relayed) assert.equal(await statusOf(...request), 302);
  assert.deepEqual(seen, relayed.map((request) => request.join(" ")));

  for (const path of ["/admin", "/tokens", "/.well-known/other"]) assert.equal(await statusOf(path), 404, path);
  for (const rest of ["../mcp", "%2e%2E/mcp", "..%2fmcp", "..%5cmcp", "%252e%252e/mcp", "..;/mcp"]) {
    assert.equal(await statusOf(`/token/${rest}`), 400, rest);
  }
  const rpc = JSON.stringify(call(1, "add"));
  for (const body of [rpc, `[${rpc}]`, `\ufeff${rpc}`, '{"METHOD":"x"}', '{"method":NaN}', "jsonrpc=2.0", Buffer.from(rpc, "utf16le")]) {
    assert.equal(await statusOf("/token", body), 400, `${body}`);
  }
  assert.equal(seen.length, relayed.length);
});

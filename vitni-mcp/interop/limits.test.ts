// Messages that have no end, under a cap on memory.

import assert from "node:assert/strict";
import { once } from "node:events";
import * as http from "node:http";
import { test } from "node:test";
import { JSON_BODY, SSE, dataOf, post, replying, start } from "./mock-http.ts";
import { Process, Scratch, call, endless, withinMiB } from "./support.ts";

// A buffer that is just past 128 MiB may have grown to twice that.
const capped = withinMiB(320);
const CALL = '{"id":1,"method":"tools/call","params":{"name":"add","arguments":{"text":"';
const RESULT = '{"id":1,"result":{"text":"';

test("a line with no end is answered with an error", async (t) => {
  const s = new Scratch();
  const proxy = new Process(t, [...capped, ...s.sign, "--", "cat"]);
  endless(CALL).pipe(proxy.child.stdin);
  const { id, error } = JSON.parse(await proxy.line());
  assert.deepEqual([id, error.message], [1, "vitni: the message is over 128 MiB"]);
});

test("a reply with no end is replaced by an error", async (t) => {
  const s = new Scratch();
  const server = ["sh", "-c", `read -r _; printf %s '${RESULT}'; exec tr '\\0' x </dev/zero`];
  const { id, error } = await new Process(t, [...capped, ...s.check, "--", ...server]).ask(call(1, "add"));
  assert.deepEqual([id, error.message], [1, "vitni: the message is over 128 MiB"]);
});

test("a request's body with no end is answered with an error", async (t) => {
  const { url } = await start(t, "sign", replying, [], capped);
  const request = endless(CALL).pipe(http.request(url, { method: "POST", headers: JSON_BODY }));
  const [response] = await once(request.on("error", () => {}), "response");
  const [body] = await once(response, "data");
  request.destroy();
  assert.equal(response.statusCode, 413);
  assert.match(JSON.parse(body).error.message, /over 128 MiB/);
  assert.ok((await (await post(url)).json()).result);
});

for (const [what, headers, before] of [["body", JSON_BODY, ""], ["event", SSE, "data: "]] as const) {
  test(`a response's ${what} with no end is cut off, and its call is journalled`, async (t) => {
    const flood: http.RequestListener = (_, response) => endless(`${before}{"result":"`).pipe(response.writeHead(200, headers));
    const { s, url } = await start(t, "sign", flood, [], capped);
    const text = await (await post(url, { "mcp-session-id": "s" })).text();
    const { id, error } = before ? dataOf(text) : JSON.parse(text);
    assert.deepEqual([id, error.message], [1, "vitni: a message from the server is over 128 MiB"]);
    assert.deepEqual(await s.outcomes(), ["mcp:add FAILED DELIVERY_FAIL"]);
  });
}

test("a body over 16 MiB is refused at an OAuth endpoint, either way", async (t) => {
  const { url } = await start(t, "sign", (_, response) => endless("").pipe(response), [], capped);
  const token = new URL("/token", url).href;
  assert.equal((await post(token, {}, { body: "x".repeat((16 << 20) + 1) })).status, 413);
  assert.equal((await fetch(token)).status, 502);
});

// Limits that take a gigabyte to reach. scripts/test-long runs these.

import assert from "node:assert/strict";
import * as http from "node:http";
import { test } from "node:test";
import { JSON_BODY, SSE, dataOf, post, replying, start } from "./mock-http.ts";
import { Process, Scratch, call, endless, mock, until, withinMiB } from "./support.ts";

const large = Buffer.alloc(120 << 20, " ");
const written = (stream: http.OutgoingMessage) => new Promise((done) => stream.write(large, done));

test("a line with no end and no id is answered after 1 GiB", async (t) => {
  const s = new Scratch();
  const proxy = new Process(t, [...withinMiB(320), ...s.sign, "--", "cat"]);
  endless('{"text":"').pipe(proxy.child.stdin);
  const { id, error } = JSON.parse(await proxy.line());
  assert.deepEqual([id, error.message], [undefined, "vitni: the message is over 128 MiB"]);
});

test("a batch of 32 million messages is refused whole", async (t) => {
  const s = new Scratch();
  const proxy = new Process(t, [...withinMiB(1500), ...s.sign, "--", ...mock]);
  proxy.child.stdin.write(`[${"0,".repeat(32e6)}0]\n`);
  assert.match(JSON.parse(await proxy.line()).error.message, /over 10000 messages/);
  assert.ok((await proxy.ask(call(1, "echo"))).result);
});

test("requests past 512 MiB in all are turned away until there is room", async (t) => {
  const { url } = await start(t, "sign", replying, [], withinMiB(1300));
  const [uploads, statuses]: [http.ClientRequest[], unknown[]] = [[], []];
  for (let count = 0; count < 12; count++) {
    const upload = http.request(url, { method: "POST", headers: JSON_BODY }, (it) => statuses.push(it.statusCode));
    uploads.push(upload.on("error", () => {}));
    await Promise.race([written(upload), until(() => statuses.length > Math.max(0, count - 4) || upload.writableLength === 0)]);
  }
  await until(() => statuses.length === 8);
  assert.deepEqual(statuses, Array(8).fill(503));
  uploads.forEach((upload) => upload.destroy());
  assert.ok((await (await post(url)).json()).result);
});

test("responses past 1 GiB in all are given up", async (t) => {
  const waiting: http.ServerResponse[] = [];
  const open: http.RequestListener = (_, response) => waiting.push(response) && response.writeHead(200, SSE).write("data: ");
  const { s, url } = await start(t, "sign", open, [], withinMiB(2500));
  const responses = await Promise.all(Array.from({ length: 9 }, () => post(url)));
  waiting.forEach(written);
  const { error } = dataOf(await Promise.any(responses.map((it) => it.text())));
  assert.match(error.message, /holds over 1024 MiB/);
  assert.deepEqual(await s.outcomes(), ["mcp:add FAILED DELIVERY_FAIL"]);
});

test("a request that would take over 512 MiB once parsed is refused unparsed", async (t) => {
  const { url } = await start(t, "sign", replying, [], withinMiB(400));
  assert.equal((await post(url, {}, { body: `[${"0,".repeat(40e6)}0]` })).status, 413);
  assert.ok((await (await post(url)).json()).result);
});

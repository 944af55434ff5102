// What is on disk after crashes, with two writers, and when the disk is full.

import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, readFileSync, readdirSync, renameSync, statSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Process, RECEIPT, Scratch, call, hash, mock, until } from "./support.ts";

const kills = Number(process.env.KILLS ?? 10);

test(`killed ${kills} times, the proxy has journalled every result that it released`, async (t) => {
  const s = new Scratch();
  const received: string[] = [];
  for (let round = 0; round < kills; round++) {
    const proxy = new Process(t, [...s.sign, "--", ...mock]);
    let [output, id] = ["", 0];
    const more = (count: number) => Array.from({ length: count }, () => proxy.send(call(++id, "echo", { id })));
    proxy.child.stdout.on("data", (text) => more(`${text}`.split("\n").length - 1) && (output += text));
    more(1 + (round % 40));
    await once(proxy.child.stdout, "data");
    await sleep(hash(`${round}`).charCodeAt(10) % 30);
    proxy.child.kill("SIGKILL");
    await once(proxy.child.stdout, "close");
    received.push(...output.split("\n").slice(0, -1).map((line) => JSON.parse(line).result._meta[RECEIPT]));
    // A kill seldom lands inside a write, so every third round leaves half a line as one would.
    if (round % 3 === 0) appendFileSync(s.journal, received[0].slice(0, 1 + round * 3).slice(0, 400));
  }
  await new Process(t, [...s.sign, "--", ...mock]).ask(call(1, "echo"));

  const journalled = new Set(s.lines());
  assert.ok(received.length >= kills);
  assert.deepEqual(received.filter((receipt) => !journalled.has(receipt)), []);
  assert.equal(s.audit().receipts, journalled.size);
  assert.ok(readFileSync(`${s.journal}.torn`, "utf8").split("\n").length > kills / 3);
  t.diagnostic(`${received.length} results received, ${journalled.size} journalled`);
});

test("each receipt names the one before, across a restart", async (t) => {
  const s = new Scratch();
  for (let round = 0; round < 2; round++) {
    const proxy = new Process(t, [...s.sign, "--started", "--", ...mock]);
    for (let id = 0; id < 20; id++) proxy.send(call(id, "echo"));
    proxy.child.stdin.end();
    proxy.child.stdout.resume();
    await proxy.exit;
  }
  const ids = s.lines().map((line) => hash(Buffer.from(line.split(".")[1], "base64url").toString()));
  const receipts = await Promise.all(s.lines().map((line) => s.open(line)));
  assert.deepEqual(receipts.map(({ ext }) => ext["dev.vitni/previous"]), [null, ...ids.slice(0, 79)]);
});

test("a checker keeps what it refuses beside its journal, and lets it through only if told to", async (t) => {
  const s = new Scratch();
  const answer = (...flags: string[]) => new Process(t, [...s.check, "--journal", s.journal, ...flags, "--", ...mock]).ask(call(1, "echo"));
  assert.match((await answer()).error.message, /may have run/);
  assert.ok((await answer("--on-failure", "warn")).result);
  const refused = readFileSync(`${s.journal}.refused`, "utf8").trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(refused.map(({ method, reason }) => `${method} ${reason}`), Array(2).fill("mcp:echo missing_receipt"));
  assert.deepEqual(s.lines(), []);
});

test("a task outlives a restart of both stdio proxies", async (t) => {
  const s = new Scratch();
  const through = async (request: object, result: object) => {
    const server = ["sh", "-c", 'read -r _; printf "%s\\n" "$0"', JSON.stringify({ id: 1, result })];
    const checker = new Process(t, [...s.check, "--journal", s.path("checked"), "--", ...s.sign, "--", ...server]);
    return (await Promise.all([checker.ask(request), checker.exit]))[0];
  };
  await through(call(1, "build", { n: 1 }), { task: { taskId: "t" } });
  const { result } = await through({ id: 1, method: "tasks/result", params: { taskId: "t" } }, { content: [] });
  await s.verify("build", { n: 1 }, result);
});

test("two proxies share one journal", async (t) => {
  const s = new Scratch();
  const work = async () => {
    const proxy = new Process(t, [...s.sign, "--", ...mock]);
    for (let id = 0; id < 100; id++) await proxy.ask(call(id, "echo"));
  };
  await Promise.all([work(), work()]);
  assert.equal(s.audit().receipts, 200);
});

test("on a full disk the result in hand is delivered, and new calls wait for room", async (t) => {
  const s = new Scratch();
  // A limit on the size of files stops a write part of the way, as a full disk does.
  const limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh"];
  const proxy = new Process(t, [...limited, ...s.sign, "--", ...mock]);
  const receipts: string[] = [];
  let reply;
  while ((reply = await proxy.ask(call(1, "echo"))).result) receipts.push(reply.result._meta[RECEIPT]);
  assert.match(reply.error.message, /the tool was not called/);
  // Each second the proxy tries again, and for a moment the journal then ends in half a line.
  await until(() => readFileSync(s.journal, "utf8") === receipts.slice(0, -1).join("\n") + "\n");
  await until(() => proxy.stderr.includes("cannot write the journal"));

  renameSync(s.journal, s.path("full"));
  await until(() => proxy.stderr.includes("accepted again"));
  const { result } = await proxy.ask(call(1, "echo"));
  assert.deepEqual(s.lines(), [receipts.at(-1), result._meta[RECEIPT]]);
});

test("a receipt that cannot be journalled is printed at once, and journalled unasked later", async (t) => {
  const s = new Scratch();
  const proxy = new Process(t, [...s.sign, "--", ...mock]);
  await proxy.ask(call(1, "echo"));
  unlinkSync(s.journal);
  symlinkSync(s.folder, s.journal);
  const { result } = await proxy.ask(call(2, "echo"));
  await until(() => proxy.stderr.includes(`not in the journal: ${result._meta[RECEIPT]}\n`));
  unlinkSync(s.journal);
  await until(() => proxy.stderr.includes("accepted again"));
  assert.deepEqual(s.lines(), [result._meta[RECEIPT]]);
});

test("--keep stores what an audit then compares", async (t) => {
  const s = new Scratch();
  const kept = s.path("kept");
  await new Process(t, [...s.sign, "--keep", kept, "--", ...mock]).ask(call(1, "echo", { n: 1 }));
  const names = ['{"n":1}', '{"structuredContent":{"n":1}}'].map(hash);
  assert.deepEqual([readdirSync(kept).sort(), statSync(kept).mode & 0o777], [[...names].sort(), 0o700]);
  assert.equal(s.audit("--content", kept).valid, true);
  writeFileSync(`${kept}/${names[1]}`, "{}");
  assert.throws(() => s.audit("--content", kept), { status: 1 });
});

test("a checker keeps a result whose hash is also that of some arguments", async (t) => {
  const s = new Scratch();
  const kept = s.path("kept");
  const checker = new Process(t, [...s.check, "--keep", kept, "--", ...s.sign, "--", ...mock]);
  await checker.ask(call(1, "echo", { structuredContent: { n: 1 } }));
  await checker.ask(call(2, "echo", { n: 1 }));
  assert.equal(readdirSync(kept).length, 3);
  assert.equal(s.audit("--content", kept).valid, true);
});

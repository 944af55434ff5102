// The stdio proxies beside a mock server: odd bytes, faults, limits and the life of the process.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Process, RECEIPT, Scratch, call, hash, mock, program, until } from "./support.ts";

function start(t: TestContext, role: "sign" | "check", flags: string[] = []) {
  const s = new Scratch();
  return { s, proxy: new Process(t, [...s[role], ...flags, "--", ...mock], { VITNI_KEY: s.key }) };
}

function isRunning(pid: number): boolean {
  const state = spawnSync("ps", ["-o", "stat=", "-p", `${pid}`]);
  assert.ifError(state.error);
  return /^\s*[^Z\s]/.test(state.stdout.toString());
}

test("a signer passes on what is not JSON, both ways", async (t) => {
  const { proxy } = start(t, "sign");
  proxy.child.stdin.write("not JSON\n");
  assert.equal(await proxy.line(), "got not JSON");
});

test("a result with no content, its own _meta and a split character is signed as sent", async (t) => {
  const { s, proxy } = start(t, "sign");
  const text = '{"id":1, "result":{"n":[1E-6,-0.0],"s":"é😀","_meta":{"own":null}}}\r\n';
  proxy.send(call(1, "trickle", { text }));
  const line = await proxy.line();
  assert.equal(line.replace(/,"dev.vitni\/receipt":"[^"]+"/, ""), text.trim());
  await s.verify("trickle", { text }, JSON.parse(line).result);
});

test("content with no canonical form goes through, with a warning and a journal entry", async (t) => {
  const { s, proxy } = start(t, "sign");
  proxy.send(call(1, "raw", { text: '{"id":1,"result":{"s":"\\ud83d"}}\n' }));
  assert.equal(await proxy.line(), '{"id":1,"result":{"s":"\\ud83d"}}');
  assert.equal((await s.open(s.lines()[0])).outputs_hash, hash('{"s":"\\ud83d"}'));
  await until(() => proxy.stderr.includes("unpaired surrogate"));
});

test("a checker catches an altered, replayed or stripped result", async (t) => {
  const { s, proxy: signer } = start(t, "sign");
  // The test plays the server: `cat` gives back each line, and a checker passes on requests.
  const checker = new Process(t, [...s.check, "--journal", s.path("checked"), "--", "cat"]);
  const answer = async (reply: object) => {
    await checker.ask(call(1, "echo", { n: 5 }));
    return checker.ask(reply);
  };
  // A receipt from before the checker started would be stale.
  await checker.ask({ method: "notifications/initialized" });
  const good = await signer.ask(call(1, "echo", { n: 5 }));
  const faults = {
    outputs_mismatch: { ...good, result: { ...good.result, structuredContent: { n: 6 } } },
    missing_receipt: { ...good, result: { ...good.result, _meta: {} } },
    replayed: good,
  };
  assert.deepEqual(await answer(good), good);
  for (const [reason, reply] of Object.entries(faults)) {
    const { id, error } = await answer(reply);
    assert.deepEqual([id, error.code, error.data], [1, -31001, { reason }]);
  }
  assert.equal(statSync(s.path("checked")).size, good.result._meta[RECEIPT].length + 1);
});

test("no tool can show the signer's key file, or its log's", async (t) => {
  const s = new Scratch();
  const [log, logKey] = [s.path("log"), s.path("log.key")];
  spawnSync(program, ["log", "init", log, "--origin", "example.com/log", "--out", logKey]);
  const proxy = new Process(t, [...s.sign, "--log", log, "--log-key", logKey, "--", ...mock]);
  const shown = (path: string) => proxy.ask(call(1, "echo", { text: readFileSync(path, "utf8") }));
  for (const path of [s.key, logKey]) assert.match((await shown(path)).error.message, /private key/);
  assert.ok((await shown(s.keys)).result);
});

test("with no journal, the receipt of a call that failed goes to stderr", async (t) => {
  const s = new Scratch();
  const proxy = new Process(t, [program, "proxy", "sign", "--key", s.key, "--", ...mock]);
  await proxy.ask(call(1, "echo"));
  await proxy.ask(call(2, "raw", { text: '{"id":2,"error":{"code":1}}\n' }));
  const [, signed] = await until(() => /no journal for this receipt: (\S+)\n/.exec(proxy.stderr));
  assert.equal((await s.open(signed)).method, "mcp:raw");
});

test("a checker lets through no line that is not JSON, and none hidden in another", async (t) => {
  const { proxy } = start(t, "check");
  const hidden = '{"id":1,"result":{"content":[]}}';
  proxy.send(call(1, "raw", { text: `Starting up\n{"method":"x","params":{"a":\r${hidden}\r}}\n` }));
  assert.equal(await proxy.line(), `{"jsonrpc":"2.0","method":"x","params":{"a": ${hidden} }}`);
  await until(() => proxy.stderr.includes("not JSON"));
});

test("a message over 128 MiB gets an error, and the next call works", async (t) => {
  const { s, proxy } = start(t, "sign");
  const bytes = 129 << 20;
  for (const request of [call(1, "large", { bytes }), call(2, "echo", { text: "x".repeat(bytes) })]) {
    const { id, error } = await proxy.ask(request);
    assert.deepEqual([id, error.message], [request.id, "vitni: the message is over 128 MiB"]);
  }
  await proxy.ask(call(3, "echo"));
  assert.deepEqual(await s.outcomes(), ["mcp:large FAILED DELIVERY_FAIL", "mcp:echo OK null"]);
});

test("a slow reader slows the server", async (t) => {
  const { s, proxy } = start(t, "sign");
  const progress = s.path("progress");
  proxy.send(call(1, "flood", { count: 300, progress }));
  await until(() => existsSync(progress));
  await sleep(1000);
  assert.ok(statSync(progress).size < 30);
  for (let read = 0; read < 300; read++) assert.ok((await proxy.line()).length > 100_000);
});

test("when stdin ends, late results still arrive and open calls are journalled", async (t) => {
  const { s, proxy } = start(t, "sign");
  proxy.send(call(1, "wait"));
  proxy.child.stdin.end(JSON.stringify(call(2, "env", { name: "VITNI_KEY" })));
  assert.equal(JSON.parse(await proxy.line()).result.isSet, false);
  assert.equal(await proxy.exit, 0);
  assert.deepEqual(await s.outcomes(), ["mcp:env OK null", "mcp:wait FAILED DELIVERY_FAIL"]);
});

test("the server's exit ends the proxy with the same status", async (t) => {
  const { s, proxy } = start(t, "sign");
  proxy.send(call(1, "exit", { code: 7 }));
  assert.equal(await proxy.exit, 7);
  assert.deepEqual(await s.outcomes(), ["mcp:exit FAILED DELIVERY_FAIL"]);
});

for (const [signal, status] of [["SIGTERM", 3], ["SIGINT", 130], ["SIGKILL", null]] as const) {
  test(`${signal} leaves no process behind`, async (t) => {
    const { proxy } = start(t, "sign");
    const { pids } = (await proxy.ask(call(1, "linger"))).result;
    assert.ok(pids.every(isRunning));
    proxy.child.kill(signal);
    assert.equal(await proxy.exit, status);
    await until(() => !pids.some(isRunning));
    if (signal === "SIGTERM") await until(() => proxy.stderr === "terminated\n");
  });
}

test("a call is journalled between TERM and KILL, even if the server does not exit", async (t) => {
  const s = new Scratch();
  const proxy = new Process(t, [...s.sign, "--", "sh", "-c", "trap '' TERM; read _; echo started; read _"]);
  proxy.send(call(1, "slow"));
  assert.equal(await proxy.line(), "started");
  proxy.child.kill("SIGTERM");
  await until(() => s.lines().length === 1);
  proxy.child.kill("SIGKILL");
  assert.deepEqual(await s.outcomes(), ["mcp:slow FAILED DELIVERY_FAIL"]);
});

test("TERM ends a proxy whose client does not read, and its calls are journalled", async (t) => {
  const { s, proxy } = start(t, "sign");
  await proxy.ask(call(1, "linger"));
  proxy.child.stdout.pause().removeAllListeners("data");
  proxy.send(call(2, "wait"));
  proxy.send(call(3, "large", { bytes: 5e6 }));
  await until(() => s.lines().length === 2);
  proxy.child.kill("SIGTERM");
  await proxy.exit;
  assert.deepEqual((await s.outcomes()).slice(1), ["mcp:large OK null", "mcp:wait FAILED DELIVERY_FAIL"]);
});

test("a reply behind a byte-order mark, or with its id as a string, goes through both proxies", async (t) => {
  const s = new Scratch();
  const checker = new Process(t, [...s.check, "--", ...s.sign, "--", ...mock]);
  for (const text of ['\ufeff{"id":1,"result":{}}\n', '{"id":"1","result":{}}\n']) {
    const { id, result } = await checker.ask(call(1, "raw", { text }));
    await s.verify("raw", { text }, result);
    assert.equal(id, 1);
  }
});

test("a slip on the command line is explained before any server starts", () => {
  const s = new Scratch();
  const slips: [string[], RegExp][] = [
    [s.sign, /required arguments/],
    [[...s.sign, "--", s.path("absent")], /cannot start .*absent/],
    [[...s.sign, "--listen", "0", "--upstream", "localhost:1"], /begins with http/],
    [[...s.sign, "--listen", "0", "--upstream", "http://ann:secret@localhost:1"], /^(?!.*secret).*user name/],
    [[...s.sign, "--keep", "~/kept", "--", "cat"], /cannot create the content folder/],
    [[...s.sign, "--keep", s.key, "--", "cat"], /content folder/],
    [[program, "proxy", "sign", "--key", s.key, "--journal", s.keys, "--", "cat"], /is not a journal/],
    [[...s.check, "--journal", "/dev/null", "--", "cat"], /is not a journal/],
    [[...s.sign, "--price", "add=0.0000001", "--", "cat"], /six decimals/],
    [[...s.sign, "--price", "add=1", "--price", "add=2", "--", "cat"], /twice for "add"/],
    [[...s.sign, "--price", "mcp:add=1", "--", "cat"], /without mcp:/],
    [[...s.sign, "--price", "add=-1", "--", "cat"], /in dollars/],
    [[...s.sign, "--listen", "0", "--upstream", "http://localhost:1", "--pass", "/"], /start of a path/],
    [[...s.check, "--require-log", "--", "cat"], /--trust/],
    [[program, "proxy", "check", "--keys", s.keys, "--performer", "srb", "--", "cat"], /no key for "srb"/],
  ];
  for (const [[command, ...args], message] of slips) {
    const { status, stderr } = spawnSync(command, args, { encoding: "utf8" });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

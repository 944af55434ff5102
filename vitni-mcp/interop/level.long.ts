// Memory and descriptors stay level over a million calls through both proxies. scripts/test-long runs this
// on a release build. It reads /proc, and keeps the journals in /dev/shm, since a million syncs take too long.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, renameSync, rmSync } from "node:fs";
import * as http from "node:http";
import { type TestContext, test } from "node:test";
import { JSON_BODY, SSE, bodyOf, serve } from "./mock-http.ts";
import { Process, RECEIPT, Scratch, call, listening, mock } from "./support.ts";

const CALLS = Number(process.env.CALLS ?? 1_000_000);
const [ROUNDS, BATCH, CONNECTIONS] = [20, 1000, 50];
const options = { timeout: 30 * 60_000 };

function proxies(t: TestContext) {
  const [s, folder] = [new Scratch(), mkdtempSync("/dev/shm/vitni-")];
  t.after(() => rmSync(folder, { recursive: true }));
  const journals = [`${folder}/checked`, `${folder}/signed`];
  return { check: [...s.check, "--journal", journals[0]], sign: [...s.sign.slice(0, -1), journals[1]], journals };
}

function usage(pid: number | string) {
  // The program's own code is left out, since the system pages it in and out as it likes.
  const sizes = readFileSync(`/proc/${pid}/status`, "utf8").matchAll(/(?:RssAnon|VmSwap):\s*(\d+)/g);
  const kiB = [...sizes].reduce((sum, [, size]) => sum + Number(size), 0);
  return { MiB: Math.round(kiB / 102.4) / 10, descriptors: readdirSync(`/proc/${pid}/fd`).length };
}

/** Compares what each process holds after the first round with the most that it holds after any other. */
async function expectLevel(t: TestContext, pids: object, journals: string[], makeCalls: (first: number) => Promise<unknown>) {
  const [perRound, samples] = [CALLS / ROUNDS, []];
  for (let round = 0; round < ROUNDS; round++) {
    for (let made = 0; made < perRound; made += BATCH) await makeCalls(round * perRound + made);
    samples.push(Object.values(pids).map(usage));
    // Rotating the journals keeps them small.
    for (const journal of journals) {
      renameSync(journal, `${journal}.1`);
      assert.equal(readFileSync(`${journal}.1`, "latin1").split("\n").length - 1, perRound);
    }
  }
  for (const [index, name] of Object.keys(pids).entries()) {
    const [memory, descriptors] = ["MiB", "descriptors"].map((what) => samples.map((sample) => sample[index][what]));
    t.diagnostic(`${name}: ${memory.join(" ")} MiB; ${descriptors.join(" ")} descriptors`);
    assert.ok(Math.max(...memory) < memory[0] + 8, `the ${name}'s memory grew: ${memory}`);
    // Over HTTP, how many connections are kept for reuse varies from moment to moment.
    assert.ok(Math.max(...descriptors) <= descriptors[0] + CONNECTIONS, `the ${name}'s descriptors grew: ${descriptors}`);
  }
}

const idsFrom = (first: number) => Array.from({ length: BATCH }, (_, index) => first + index);

test("over stdio", options, async (t) => {
  const { check, sign, journals } = proxies(t);
  const proxy = new Process(t, [...check, "--", ...sign, "--", ...mock]);
  await proxy.ask({ ...call(0, "raw", { text: '{"id":0,"result":{}}\n' }), method: "ping" });
  const checker = proxy.child.pid;
  const children = readFileSync(`/proc/${checker}/task/${checker}/children`, "utf8").trim().split(" ");
  const signer = children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("--key\0"));
  await expectLevel(t, { checker, signer }, journals, async (first) => {
    proxy.child.stdin.write(idsFrom(first).map((id) => JSON.stringify(call(id, "echo", { id })) + "\n").join(""));
    for (let count = 0; count < BATCH; count++) assert.ok((await proxy.line()).includes(RECEIPT));
  });
});

// Half of the calls get JSON. The others have a session and get a stream that could be resumed.
test("over HTTP", options, async (t) => {
  const { check, sign, journals } = proxies(t);
  const upstream = await serve(t, http.createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    const { id } = JSON.parse(await bodyOf(request));
    const reply = JSON.stringify({ jsonrpc: "2.0", id, result: { content: [] } });
    if (request.headers["mcp-session-id"]) response.writeHead(200, SSE).end(`id: ${id}a\ndata:\n\nid: ${id}b\ndata: ${reply}\n\n`);
    else response.writeHead(200, JSON_BODY).end(reply);
  }));
  const signer = listening(t, sign, `http://${upstream}`);
  const checker = listening(t, check, await signer.url());
  const [url, agent] = [new URL(await checker.url()), new http.Agent({ keepAlive: true, maxSockets: CONNECTIONS })];
  t.after(() => agent.destroy());
  const pids = { checker: checker.child.pid, signer: signer.child.pid };
  await expectLevel(t, pids, journals, (first) => Promise.all(idsFrom(first).map(async (id) => {
    // Some clients make one call and go.
    const headers = { ...JSON_BODY, ...(id % 2 && { "mcp-session-id": `s${first}` }), ...(id % 50 === 0 && { connection: "close" }) };
    const [response] = await once(http.request(url, { method: "POST", headers, agent }).end(JSON.stringify(call(id, "add", { id }))), "response");
    assert.ok((await bodyOf(response)).includes(RECEIPT));
  })));
});

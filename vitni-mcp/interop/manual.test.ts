// The examples of docs/proxy.md, as they are written there, but for their folders and addresses.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { test } from "node:test";
import { post, replying, serve } from "./mock-http.ts";
import { Process, RECEIPT, Scratch, call, here, program } from "./support.ts";

const page = readFileSync(here("../../docs/proxy.md"), "utf8");
const blocks = (language: string) => page.split("```" + language + "\n").slice(1).map((rest) => rest.split("```")[0]);
const PATH = [dirname(program), here("../../node_modules/.bin"), process.env.PATH].join(":");

test("the page on the proxies runs as written", async (t) => {
  const { folder } = new Scratch();
  mkdirSync(`${folder}/shared`);
  const local = (text: string) => text.replace(/\/(srv|etc\/vitni|var\/lib\/vitni)\//g, `${folder}/`);
  const run = (script: string) => execSync(script, { cwd: folder, env: { PATH }, stdio: "pipe" }).toString();
  const started = (line: string) => new Process(t, ["sh", "-c", `cd ${folder} && exec ${line}`], { PATH });
  const signs = async (server: Process) => (await server.ask(call(1, "list_allowed_directories"))).result._meta[RECEIPT];

  const [first, audit, learnKeys, ...others] = blocks("sh").map(local);
  const [newKey, sign, check, signHttp, checkHttp, ...more] = first.split("\n").filter(Boolean);
  assert.deepEqual([others, more], [[], []]);
  run(newKey);
  assert.ok(await signs(started(check.replace("COMMAND…", sign))));

  const listening = (line: string, url: string) => started(line.replace(/--listen .*/, `--listen 0 --upstream ${url}`)).url();
  const upstream = `http://${await serve(t, createServer(replying))}`;
  const url = await listening(checkHttp, await listening(signHttp, upstream));
  assert.ok((await (await post(url)).json()).result._meta[RECEIPT]);

  // From this folder, npx finds the server that is installed.
  const { command, args } = JSON.parse(local(blocks("json")[0])).mcpServers.files;
  assert.ok(await signs(started(`sh -c 'cd ${here(".")} && exec ${[command, ...args].join(" ")}'`)));
  assert.match(run(audit), /^VALID {2}3 receipts/);

  run(learnKeys.replace("COMMAND…", sign));
  assert.match(run(audit.replace("keys.json", "trusted.json")), /^VALID/);
});

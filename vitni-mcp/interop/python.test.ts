// mcp-server-time and the official Python client, with and without the proxies between them.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { Scratch, here } from "./support.ts";

const python = process.env.MCP_PYTHON ?? assert.fail("set MCP_PYTHON to a Python with requirements.txt");

async function answers(...proxies: string[]) {
  const server = [python, "-m", "mcp_server_time"];
  const { stdout } = await promisify(execFile)(python, [here("time_client.py"), ...proxies, ...server]);
  return stdout.trim().split("\n").map((line) => JSON.parse(line));
}

const withoutClock = (result: object) => JSON.stringify(result).replace(/\d{4}-[\d-]+T[\d:]+|[A-Z][a-z]+day/g, "…");

test("every tool gives the same answer, and a receipt that others can verify", async () => {
  const s = new Scratch();
  const [bare, signed] = await Promise.all([answers(), answers(...s.check, "--", ...s.sign, "--")]);
  assert.equal(signed.length, 2);
  for (const [index, [name, args, result]] of signed.entries()) {
    const [found, wanted] = [await s.verify(name, args, result), bare[index][2]].map(withoutClock);
    assert.deepEqual(JSON.parse(found), JSON.parse(wanted));
  }
});

// The orchestrator example, run and audited as the manual says.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { Scratch, program } from "./support.ts";

test("the orchestrator's journals make one verified tree, with every cost", () => {
  const folder = new Scratch().path("demo");
  const plan = execFileSync(join(dirname(program), "examples/orchestrator"), [folder]);
  assert.match(plan.toString(), /Flight 204 to Lisbon.*\nIt will be sunny/);

  const audit = (...names: string[]) => {
    const journals = names.map((name) => join(folder, `${name}.jsonl`));
    const flags = ["--keys", join(folder, "keys.json"), "--format", "json"];
    return JSON.parse(execFileSync(program, ["audit", ...journals, ...flags]).toString());
  };
  const { receipts, trees, totals } = audit("planner", "flights", "weather");
  assert.deepEqual([receipts, trees.length, totals.tokens, totals.usd_micros], [4, 1, "1510", "129020000"]);
  assert.throws(() => audit("planner", "flights"), (error: { stdout: Buffer }) => error.stdout.includes("missing_child"));
});

// The guides that run servers behind proxies, as they are written, but for their ports. In the expected
// output, `[..]` stands for any text within a line, and `...` for any lines.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { test } from "node:test";
import { Scratch, here, program } from "./support.ts";

const python = process.env.MCP_PYTHON ?? assert.fail("set MCP_PYTHON to a Python with requirements.txt");
const PATH = [dirname(program), dirname(python), here("../../node_modules/.bin"), process.env.PATH].join(":");

const blocks = (page: string, language: string) => page.split("```" + language + "\n").slice(1).map((rest) => rest.split("```")[0]);

// These ports are below those that the system hands out, so no other test is given one.
let lastPort = 10_000 + (process.pid % 400) * 20;

async function freePort(): Promise<string> {
  const server = createServer().listen(++lastPort, "127.0.0.1");
  return once(server, "listening").then(() => once(server.close(), "close").then(() => `${lastPort}`), freePort);
}

function pattern(expected: string): RegExp {
  const literal = (text: string) => text.replace(/[^\w\s]/g, "\\$&");
  const line = (text: string) => (text === "..." ? "(.*\n)*?" : text.split("[..]").map(literal).join(".*") + "\n");
  return new RegExp(`^${expected.trimEnd().split("\n").map(line).join("")}$`);
}

for (const guide of ["sell-a-tool", "check-a-vendor"]) {
  test(`the guide ${guide} runs as written`, async (t) => {
    const page = readFileSync(here(`../../docs/guides/${guide}.md`), "utf8");
    let expected = blocks(page, "console").join("");
    for (const port of new Set(expected.match(/\b70\d\d\b/g))) {
      expected = expected.replace(RegExp(`\\b${port}\\b`, "g"), await freePort());
    }
    const commands = expected.match(/^\$ .*/gm)!.map((line) => `cat <<'END'\n${line}\nEND\n${line.slice(2)}\n`);

    const { folder } = new Scratch();
    symlinkSync(here("../../examples"), `${folder}/examples`);
    // A process group of its own lets the test end whatever a guide that fails has left running.
    const script = `trap 'kill -KILL 0' EXIT; exec 2>&1\n${commands.join("")}echo LOGS; tail ./*.log`;
    const shell = spawn("bash", ["-c", script], { cwd: folder, env: { PATH, HOME: folder }, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    t.after(() => void shell.kill());
    const printed = Buffer.concat(await shell.stdout.toArray()).toString();
    assert.ok(pattern(expected).test(printed.split("LOGS\n")[0]), printed);

    const unindented = (text: string) => text.replace(/^ +/gm, "");
    const source = unindented(readFileSync(here("../../examples/paid-tool/research.py"), "utf8"));
    for (const excerpt of blocks(page, "python")) assert.ok(source.includes(unindented(excerpt)), excerpt);
  });
}

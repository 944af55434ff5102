// The tarball itself, and its command.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";

const tarball = resolve("vitni-wasm.tgz");
const empty = mkdtempSync(join(tmpdir(), "vitni-"));
after(() => rmSync(empty, { recursive: true }));

function succeeds(cwd: string, command: string, ...args: string[]): string {
  // A newcomer has no settings and no cache.
  const env = cwd === empty ? { ...process.env, HOME: join(empty, ".home") } : process.env;
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("it installs alone in an empty folder, where it can be imported, required and run", () => {
  writeFileSync(join(empty, "package.json"), '{"type": "module"}');
  succeeds(empty, "npm", "install", "--offline", "--no-audit", tarball);
  assert.deepEqual(
    readdirSync(join(empty, "node_modules")).filter((name) => !name.startsWith(".")),
    ["vitni-wasm"],
  );
  assert.equal(
    succeeds(
      empty,
      "node",
      "-e",
      'import("vitni-wasm").then((v) => console.log(v.jcsString([1.0])))',
    ),
    "[1]\n",
  );
  assert.equal(succeeds(empty, "node", "-p", 'require("vitni-wasm").jcsString([1.0])'), "[1]\n");
  assert.match(succeeds(empty, "node_modules/.bin/vitni-verify", "profiles"), /^\["alg:ES256"/);
});

/** Runs a page's examples in order. A `console.log` line ends in a comment with what it prints. */
function runExamples(page: string, folder: string): string {
  const examples = [...readFileSync(page, "utf8").matchAll(/^```js\r?\n([^]*?)^```/gm)];
  let printed = "";
  for (const [, code = ""] of examples) {
    const name = /^\/\/ (\w+\.mjs)/.exec(code)?.[1] ?? "example.mjs";
    writeFileSync(join(folder, name), code);
    const expected = [...code.matchAll(/^console\.log.*; \/\/ (.*)/gm)].map((it) => `${it[1]}\n`);
    assert.equal(succeeds(folder, "node", name), expected.join(""), name);
    printed += expected.join("");
  }
  return printed;
}

test("its README's example runs there, and the files that the docs name are in it", () => {
  const installed = join(empty, "node_modules/vitni-wasm");
  assert.equal(runExamples(join(installed, "README.md"), empty), "OK\n");
  assert.ok(existsSync(join(installed, "dist/verify.html")));
  const licences = readFileSync(join(installed, "dist/THIRD-PARTY-LICENSES"), "utf8");
  assert.match(licences, /curve25519-dalek[^]*Redistribution/);
});

test("the manual's examples run", () => {
  mkdirSync("scratch/manual", { recursive: true });
  assert.equal(runExamples("docs/npm.md", "scratch/manual"), "150\npong\ntrue\nHello, Ada\n");
});

test("its types need neither Node's nor the DOM's, and have no any", () => {
  writeFileSync(
    join(empty, "use.ts"),
    'import { verify } from "vitni-wasm"; export const valid: boolean = verify({}).valid;',
  );
  const options = { strict: true, noEmit: true, module: "nodenext", lib: ["es2022"], types: [] };
  writeFileSync(join(empty, "tsconfig.json"), JSON.stringify({ compilerOptions: options }));
  succeeds(".", "npx", "tsc", "-p", empty);

  const dist = "node_modules/vitni-wasm/dist";
  const declarations = readdirSync(dist).filter((name) => name.endsWith(".d.ts"));
  assert.ok(declarations.includes("index.d.ts"));
  for (const name of declarations) {
    assert.doesNotMatch(
      readFileSync(join(dist, name), "utf8").replace(/\/\*[^]*?\*\//g, ""),
      /\bany\b/,
      name,
    );
  }
});

test("its types take the real keys, transports and artifacts", () => {
  const flags =
    "--strict --noEmit --skipLibCheck --module nodenext --target es2022 --types node".split(" ");
  succeeds(".", "npx", "tsc", ...flags, "typed-use.ts");
});

test("publint and attw find nothing wrong", () => {
  succeeds(".", "npx", "publint", "--strict", tarball);
  succeeds(".", "npx", "attw", tarball, "--exclude-entrypoints", "verify.html");
});

test("the command never exits 0 for a command line that was meant to check something else", () => {
  for (const args of [["check"], ["list"], ["verify", "r.jws"], ["verify", "--exit-code"]]) {
    const { status, stdout } = spawnSync("node_modules/.bin/vitni-verify", args, {
      input: "{}",
      encoding: "utf8",
    });
    assert.deepEqual([status, stdout], [2, ""]);
  }
});

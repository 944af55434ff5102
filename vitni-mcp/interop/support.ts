// A scratch folder with a key, and a verifier that shares no code with the product.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import canonicalize from "canonicalize";
import { compactVerify, importJWK } from "jose";

export const RECEIPT = "dev.vitni/receipt";
export const program = process.env.VITNI_VERIFY ?? assert.fail("set VITNI_VERIFY to the program");
export const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
export const mock = [process.execPath, here("servers/mock.mjs")];

export type Result = { _meta?: Record<string, unknown>; [member: string]: unknown };

export function hash(bytes: string): string {
  const digest = createHash("sha256").update(bytes).digest();
  return "u" + Buffer.concat([Buffer.of(0x12, 0x20), digest]).toString("base64url");
}

// The folders go only after the last test, since a proxy may write in its folder until it is killed.
const folders = realpathSync(mkdtempSync(join(tmpdir(), "vitni-")));
process.on("exit", () => spawnSync("rm", ["-rf", folders]));

export class Scratch {
  folder = mkdtempSync(join(folders, "test-"));
  key = this.path("srv.key");
  keys = this.path("keys.json");
  journal = this.path("journal");
  sign = [program, "proxy", "sign", "--key", this.key, "--journal", this.journal];
  check = [program, "proxy", "check", "--keys", this.keys, "--performer", "srv"];

  constructor() {
    const flags = ["--performer", "srv", "--out", this.key, "--keys", this.keys];
    execFileSync(program, ["key", "new", ...flags], { stdio: "pipe" });
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  lines(): string[] {
    return readFileSync(this.journal, "utf8").split("\n").slice(0, -1);
  }

  async open(signed: string) {
    const keys = JSON.parse(readFileSync(this.keys, "utf8")).srv;
    const { payload } = await compactVerify(signed, ({ kid }) => importJWK(keys[kid!]));
    const receipt = JSON.parse(Buffer.from(payload).toString());
    assert.equal(Buffer.from(payload).toString(), canonicalize(receipt));
    return receipt;
  }

  /** The journal's receipts as `method status reason`. */
  async outcomes(): Promise<string[]> {
    const receipts = await Promise.all(this.lines().map((line) => this.open(line)));
    return receipts.map(({ method, status, reason }) => `${method} ${status} ${reason}`);
  }

  /** Verifies the receipt and both its hashes, and gives the result as it would be without it. */
  async verify(tool: string, args: unknown, result: Result): Promise<Result> {
    const { _meta: { [RECEIPT]: signed, ...meta } = {}, ...covered } = result;
    const receipt = await this.open(signed as string);
    assert.equal(receipt.method, `mcp:${tool}`);
    assert.equal(receipt.inputs_hash, hash(canonicalize(args ?? {})!));
    assert.equal(receipt.outputs_hash, hash(canonicalize({ ...covered, resultType: undefined })!));
    assert.ok(this.lines().includes(signed as string), "the receipt is in the journal");
    return Object.keys(meta).length > 0 ? { ...covered, _meta: meta } : covered;
  }

  audit(...more: string[]) {
    const flags = ["--keys", this.keys, "--format", "json", ...more];
    const report = execFileSync(program, ["audit", this.journal, ...flags], { maxBuffer: 1 << 28 });
    return JSON.parse(report.toString());
  }
}

/** A process that is spoken to a line at a time. */
export class Process {
  child;
  exit;
  stderr = "";
  #lines?: AsyncIterator<string>;

  constructor(t: TestContext, [command, ...args]: string[], env = {}) {
    this.child = spawn(command, args, { env: { ...process.env, ...env } });
    this.exit = once(this.child, "exit").then(([code]) => code);
    this.child.stderr.on("data", (text) => (this.stderr += text));
    // Some tests kill the process while they are writing to it.
    this.child.stdin.on("error", () => {});
    t.after(() => void this.child.kill("SIGKILL"));
  }

  async line(): Promise<string> {
    this.#lines ??= createInterface(this.child.stdout)[Symbol.asyncIterator]();
    return (await this.#lines.next()).value;
  }

  send(message: object): void {
    this.child.stdin.write(JSON.stringify(message) + "\n");
  }

  async ask(message: object) {
    this.send(message);
    return JSON.parse(await this.line());
  }

  /** The URL that it says that it is listening on. */
  async url(): Promise<string> {
    return (await until(() => /listening on (\S+\/mcp)/.exec(this.stderr)))[1];
  }
}

export function listening(t: TestContext, proxy: string[], upstream: string, env = {}): Process {
  return new Process(t, [...proxy, "--listen", "0", "--upstream", upstream], env);
}

/** What to put before a command so that it fails if it takes more memory. Only Linux enforces it. */
export const withinMiB = (limit: number) => ["sh", "-c", `ulimit -d ${limit << 10}; exec "$@"`, "sh"];

/** `start`, and then letters forever. */
export function endless(start: string): Readable {
  const letters = Buffer.alloc(1 << 20, "x");
  const stream = new Readable({ read: () => void stream.push(letters) });
  stream.push(start);
  return stream;
}

export function call(id: number | string, name: string, args: object = {}) {
  return { jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } };
}

export async function until<T>(attempt: () => T): Promise<NonNullable<T>> {
  for (let tries = 0; tries < 30_000; tries++) {
    const value = attempt();
    if (value) return value;
    await sleep(10);
  }
  assert.fail(`this never held: ${attempt}`);
}

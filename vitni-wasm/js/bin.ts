#!/usr/bin/env node
// `vitni-verify COMMAND`: the protocol's commands, which exit 0 whatever the answer.

import { readFileSync } from "node:fs";

import { runCommand } from "./commands.js";
import { call } from "./core.js";
import { setHost } from "./host.js";
import { nodeCrypto } from "./node-crypto.js";

setHost({ ...nodeCrypto, wasm: () => readFileSync(new URL("./vitni.wasm", import.meta.url)) });

const USAGE = `Usage: vitni-verify COMMAND < input.json

Reads one JSON object and prints one line. The exit status is 0 whatever the answer.
Commands: jcs hashstring digest receipt-id cost-canon sse-outputs-hash a2a-artifact-hash
          verify verify-batch verify-chain sign keygen profiles
For check, audit and the other everyday commands, install the Rust program of the same name.`;

/** The commands that only the Rust program has. */
const EVERYDAY =
  "key issue check show proxy audit list bundle log hook init accept run gate".split(" ");

async function readStdin(): Promise<Uint8Array> {
  const limit = call((core) => core.max_input_bytes());
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    // Anything over the limit is enough for the command to refuse it.
    if ((length += chunk.length) > limit) break;
  }
  return Buffer.concat(chunks);
}

async function answer(command: string | undefined): Promise<{ line: string; cause?: string }> {
  if (command === undefined) return { line: '{"error":"missing_command"}', cause: USAGE };
  if (!call((core) => core.reads_stdin(command))) return runCommand(command, new Uint8Array());
  if (process.stdin.isTTY) console.error("vitni-verify: waiting for one JSON object on stdin");
  return readStdin().then(
    (stdin) => runCommand(command, stdin),
    (error) => ({ line: '{"error":"stdin_read_error"}', cause: String(error) }),
  );
}

const [command, ...others] = process.argv.slice(2);
if (command === "--help") {
  console.log(USAGE);
} else if (others.length > 0 || EVERYDAY.includes(command ?? "")) {
  // A script that was written for the Rust program must not pass here with nothing checked.
  console.error(USAGE);
  process.exitCode = 2;
} else {
  const { line, cause } = await answer(command);
  if (cause) console.error(`vitni-verify: ${cause}`);
  console.log(line);
}

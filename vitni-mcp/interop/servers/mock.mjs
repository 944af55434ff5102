// A stdio server that does what each call's tool says, well or badly.

import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { setInterval } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";
import { Buffer } from "node:buffer";

const write = (bytes) => new Promise((done) => process.stdout.write(bytes, done));
const reply = (id, result) => write(JSON.stringify({ result, jsonrpc: "2.0", id }) + "\n");

const tools = {
  echo: (id, args) => reply(id, { structuredContent: args }),
  raw: (id, { text }) => write(text),
  wait: () => {},
  exit: (id, { code }) => process.exit(code),
  env: (id, { name }) => reply(id, { isSet: name in process.env }),
  large: (id, { bytes }) => reply(id, { content: [{ type: "text", text: "x".repeat(bytes) }] }),
  async trickle(id, { text }) {
    for (const byte of Buffer.from(text)) await write(Buffer.of(byte)).then(() => sleep(1));
  },
  async flood(id, { count, progress }) {
    const notice = JSON.stringify({ method: "notifications/message", params: "x".repeat(100_000) });
    for (let sent = 1; sent <= count; sent++) {
      await write(notice + "\n");
      writeFileSync(progress, ".", { flag: "a" });
    }
  },
  // Stays alive when stdin ends, and has a child that does too.
  linger(id) {
    process.on("SIGTERM", () => process.stderr.write("terminated\n", () => process.exit(3)));
    setInterval(() => {}, 1000);
    const child = spawn("sh", ["-c", "trap '' TERM; exec sleep 120"], { stdio: "ignore" });
    return reply(id, { pids: [process.pid, child.pid] });
  },
};

for await (const line of createInterface(process.stdin)) {
  const { id, params } = line.startsWith("{") ? JSON.parse(line) : {};
  await (params ? tools[params.name]?.(id, params.arguments) : write(`got ${line}\n`));
}

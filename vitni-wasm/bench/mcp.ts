// The transport wrappers, beside the same client and server without them. Each message is
// serialized and parsed, as on a real connection.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import * as vitni from "vitni-wasm";

import { ROUNDS, row } from "./table.ts";

const info = { name: "bench", version: "1" };

async function connected(text: string, isWrapped: boolean): Promise<Client> {
  const performer = vitni.Performer.fromKeyFile(vitni.generateKey("srv", "k1"));
  const verifier = new vitni.Verifier(performer.keyring());
  const [near, far] = InMemoryTransport.createLinkedPair();
  for (const end of [near, far]) {
    const send = end.send.bind(end);
    end.send = (message) => send(JSON.parse(JSON.stringify(message)));
  }
  const [server, client] = [new McpServer(info), new Client(info)];
  server.registerTool("read", {}, () => ({ content: [{ type: "text", text }] }));
  await server.connect(isWrapped ? vitni.signingTransport(far, performer) : far);
  await client.connect(
    isWrapped ? vitni.checkingTransport(near, verifier, { performerId: "srv" }) : near,
  );
  return client;
}

export async function transports(): Promise<void> {
  for (const [size, text, calls] of [
    ["small call", "5", 300],
    ["1 MB result", "A line of a file, «quoted».\n".repeat(33_000), 2],
  ] as const) {
    const clients = [await connected(text, true), await connected(text, false)];
    const best = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, client] of clients.entries()) {
        const start = process.cpuUsage();
        for (let n = 0; n < calls; n++) await client.callTool({ name: "read", arguments: { n } });
        const { user, system } = process.cpuUsage(start);
        best[index] = Math.min(best[index]!, (user + system) / calls);
      }
    }
    // A small call may take 80 µs longer than without receipts, which the table shows as a ratio.
    const target = size === "small call" ? Number((best[1]! / (best[1]! + 80)).toFixed(2)) : undefined;
    row(`Both MCP transports, ${size} (peer: the SDK without them)`, best, target);
  }
}

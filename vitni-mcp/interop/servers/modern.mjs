// A stdio server on the SDK that speaks revision 2026-07-28.

import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool("primes", {}, () => ({ content: [], structuredContent: [2, 3, 5] }));
  return server;
});

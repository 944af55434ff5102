// An MCP server that knows nothing of vitni. Usage: tsx search.ts PORT

import { serve } from "@hono/node-server";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { z } from "zod";

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "search", version: "1" });
  server.registerTool("search", { inputSchema: z.object({ topic: z.string() }) }, ({ topic }) => ({
    content: [{ type: "text", text: `3 pages about ${topic}` }],
  }));
  return server;
});

serve({ fetch: (request) => handler.fetch(request), hostname: "127.0.0.1", port: Number(process.argv[2]) });

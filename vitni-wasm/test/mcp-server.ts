// A signing MCP server on stdio: `mcp-server.ts 1|2`, with its key file in VITNI_KEY_JSON.

import { Performer, signingTransport } from "vitni-wasm";
import { z } from "zod";

const [{ McpServer }, { StdioServerTransport }] = await Promise.all(
  process.argv[2] === "1"
    ? [
        import("@modelcontextprotocol/sdk/server/mcp.js"),
        import("@modelcontextprotocol/sdk/server/stdio.js"),
      ]
    : [import("@modelcontextprotocol/server"), import("@modelcontextprotocol/server/stdio")],
);

const transport = signingTransport(
  new StdioServerTransport(),
  Performer.fromKeyFile(process.env["VITNI_KEY_JSON"]!),
);
const server = new McpServer({ name: "srv", version: "1" });

server.registerTool(
  "add",
  { inputSchema: z.object({ a: z.number(), b: z.number().default(3) }) },
  ({ a, b }, context) => {
    transport.report(context.requestId ?? context.mcpReq.id, { usdMicros: 150, railRef: "ch_1" });
    return { content: [{ type: "text", text: `${a + b}` }], _meta: { mine: true } };
  },
);
server.registerTool("fail", {}, () => {
  throw new Error("out of order");
});
await server.connect(transport);

// A server over streamable HTTP with the tools, resources and prompts that the conformance suite asks for.

import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";

const text = (value) => ({ type: "text", text: JSON.stringify(value) });
const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };
const file = (uri) => ({ uri, mimeType: "text/plain", ...(uri.endsWith("binary") ? { blob: "AA==" } : { text: uri }) });
const resource = { type: "resource", resource: file("test://embedded-resource") };
const named = (names, more) => Object.keys(names).map((name) => ({ name, description: name, ...more }));

const thrice = (method, params) => async (extra) => {
  for (const step of [1, 2, 3]) await extra.sendNotification({ method, params: params(step, extra) });
  // The client drops progress that arrives together with its result.
  await extra.sendRequest({ method: "ping" }, ResultSchema);
  return [text("done")];
};
const asking = (method, params) => async (extra) => [text(await extra.sendRequest({ method, params }, ResultSchema))];
const eliciting = (properties) => asking("elicitation/create", { message: "?", requestedSchema: { type: "object", properties } });
const titled = [{ const: "a", title: "A" }];

const tools = {
  test_simple_text: () => [text("hello")],
  test_image_content: () => [image],
  test_audio_content: () => [{ type: "audio", mimeType: "audio/wav", data: "UklGRg==" }],
  test_embedded_resource: () => [resource],
  test_multiple_content_types: () => [text("hello"), image, resource],
  test_error_handling: () => [text("it failed")],
  test_tool_with_logging: thrice("notifications/message", (data) => ({ level: "info", data })),
  test_tool_with_progress: thrice("notifications/progress", (progress, { _meta }) => ({ progress, progressToken: _meta.progressToken })),
  test_sampling: asking("sampling/createMessage", { messages: [{ role: "user", content: text("?") }], maxTokens: 9 }),
  test_elicitation: eliciting({ username: { type: "string" } }),
  test_elicitation_sep1034_defaults: eliciting({
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  }),
  test_elicitation_sep1330_enums: eliciting({
    untitledSingle: { type: "string", enum: ["a"] },
    titledSingle: { type: "string", oneOf: titled },
    legacyEnum: { type: "string", enum: ["a"], enumNames: ["A"] },
    untitledMulti: { type: "array", items: { type: "string", enum: ["a"] } },
    titledMulti: { type: "array", items: { anyOf: titled } },
  }),
  test_reconnection: (extra) => (extra.closeSSEStream?.(), sleep(100, [text("resumed")])),
  json_schema_2020_12_tool: () => [],
};
const inputSchema = { $schema: "https://json-schema.org/draft/2020-12/schema", type: "object", $defs: { address: {} }, additionalProperties: false };

const prompts = {
  test_simple_prompt: () => text("hello"),
  test_prompt_with_arguments: text,
  test_prompt_with_embedded_resource: () => resource,
  test_prompt_with_image: () => image,
};

const methods = {
  "tools/list": () => ({ tools: named(tools, { inputSchema }) }),
  "tools/call": async ({ name }, extra) => ({ content: await tools[name](extra), isError: name === "test_error_handling" }),
  "resources/list": () => ({ resources: named({ note: 1 }, { uri: "test://static-text" }) }),
  "resources/read": ({ uri }) => ({ contents: [file(uri)] }),
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
  "prompts/list": () => ({ prompts: named(prompts) }),
  "prompts/get": ({ name, arguments: given }) => ({ messages: [{ role: "user", content: prompts[name](given) }] }),
  "completion/complete": () => ({ completion: { values: [] } }),
};

const sessions = new Map();

async function newSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    eventStore: new InMemoryEventStore(),
    retryInterval: 100,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  const capabilities = { tools: {}, resources: { subscribe: true }, prompts: {}, logging: {}, completions: {} };
  const server = new Server({ name: "conforming", version: "1" }, { capabilities });
  server.fallbackRequestHandler = async ({ method, params }, extra) => methods[method](params, extra);
  await server.connect(transport);
  return transport;
}

const app = createMcpExpressApp().all("/mcp", async (request, response) => {
  // The suite tests resuming under the name of an older revision, for which the SDK would leave it out.
  request.headers["mcp-protocol-version"] &&= "2025-11-25";
  request.rawHeaders = request.rawHeaders.map((text) => text.replace("2025-03-26", "2025-11-25"));
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await newSession());
  await transport.handleRequest(request, response, request.body);
});
const listener = app.listen(0, "127.0.0.1", () => {
  process.stderr.write(`listening on http://127.0.0.1:${listener.address().port}/mcp\n`);
});
listener.keepAliveTimeout = 0;

// An agent on the official JavaScript SDK, in its release for A2A 1.0 or 0.3. See library/a2a/sdks.rs.

import process from "node:process";
import { createInterface } from "node:readline";

const isOld = process.argv[2] === "0.3";
const name = isOld ? "a2a-sdk-0.3" : "@a2a-js/sdk";
const [sdk, server] = [await import(name), await import(`${name}/server`)];

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const hear = async () => JSON.parse((await lines.next()).value ?? "null");
const say = (line) => process.stdout.write(`${JSON.stringify(line)}\n`);

const parts = isOld
  ? [
      { kind: "text", text: "A report" },
      { kind: "data", data: { rows: [1, 2.5] } },
      { kind: "file", file: { bytes: "+/8=", name: "a.bin", mimeType: "application/octet-stream" } },
      { kind: "file", file: { uri: "urn:a" } },
    ]
  : [
      { text: "A report", mediaType: "text/plain" },
      { data: { rows: [1, 2.5] } },
      { raw: "+/8=", filename: "a.bin", mediaType: "application/octet-stream" },
      { url: "urn:a" },
    ];

const KINDS = {
  message: ["message", sdk.Message],
  task: ["task", sdk.Task],
  "status-update": ["statusUpdate", sdk.TaskStatusUpdateEvent],
  "artifact-update": ["artifactUpdate", sdk.TaskArtifactUpdateEvent],
};
const stateOf = (word) => (isOld ? word : `TASK_STATE_${word.toUpperCase().replace("-", "_")}`);

async function execute({ taskId, contextId, userMessage, task }, bus) {
  const asked = isOld ? userMessage : sdk.Message.toJSON(userMessage);
  const publish = (kind, event) => {
    const [member, type] = KINDS[kind];
    bus.publish(isOld ? { kind, ...event } : server.AgentEvent[member](type.fromJSON(event)));
  };
  const sign = () => (say({ sign: [asked, { parts }] }), hear());
  const message = (metadata) => ({ kind: "message", messageId: "reply", role: isOld ? "agent" : "ROLE_AGENT", parts, metadata });
  const status = (word, said) =>
    publish("status-update", { taskId, contextId, status: { state: stateOf(word), message: said }, final: word !== "working" });
  const way = asked.parts[0].text;
  const chunk = (artifact, flags) =>
    publish("artifact-update", { taskId, contextId, artifact: { artifactId: way, ...artifact }, ...flags });

  if (way === "message") {
    publish("message", message(await sign()));
  } else {
    const earlier = task && (isOld ? task : sdk.Task.toJSON(task));
    publish("task", { ...earlier, id: taskId, contextId, status: { state: stateOf("submitted") } });
    status("working", message());
    if (way === "chunks") {
      chunk({ parts: parts.slice(0, 1) });
      chunk({ parts: parts.slice(1), metadata: await sign() }, { append: true, lastChunk: true });
    } else {
      chunk({ name: "Report", parts, metadata: await sign() });
    }
    if (way === "ask") status("input-required", message(await sign()));
    else status("completed");
  }
  bus.finished();
}

const plain = { name: "agent", capabilities: { streaming: true } };
const card = isOld ? plain : sdk.AgentCard.fromJSON(plain);
const requests = new server.DefaultRequestHandler(card, new server.InMemoryTaskStore(), { execute });
const handler = new server.JsonRpcTransportHandler(requests);
for (let request; (request = await hear()); ) {
  const reply = await handler.handle(request, new server.ServerCallContext());
  const events = [];
  for await (const event of Symbol.asyncIterator in reply ? reply : [reply]) events.push(JSON.parse(JSON.stringify(event)));
  say({ events });
}

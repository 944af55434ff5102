// A real A2A agent and client, over HTTP.

import assert from "node:assert/strict";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { test } from "node:test";

import { AgentCard, Artifact, SendMessageRequest, Task } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import {
  AgentEvent,
  type AgentExecutor,
  DefaultRequestHandler,
  InMemoryTaskStore,
} from "@a2a-js/sdk/server";
import { UserBuilder, jsonRpcHandler } from "@a2a-js/sdk/server/express";
import express from "express";
import { Verifier, generateTestSigner, registryFromSigner, vitniArtifact } from "vitni-wasm";

const signer = generateTestSigner("agent", "k1");
const verifier = new Verifier(registryFromSigner(signer));
const parts = [
  { text: "A report" },
  { data: { rows: [1, 2.5] } },
  {
    raw: Buffer.alloc(10_000, 0xfb).toString("base64"),
    filename: "a.bin",
    mediaType: "application/octet-stream",
  },
  { url: "https://example.com/a" },
];

const executor: AgentExecutor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const task = Task.fromJSON({
      id: taskId,
      contextId,
      status: { state: "TASK_STATE_COMPLETED" },
    });
    const artifact = Artifact.fromJSON({ artifactId: "a1", parts });
    task.artifacts = [
      vitniArtifact(artifact, { signer, skill: "report", requestParts: userMessage.parts }),
    ];
    bus.publish(AgentEvent.task(task));
    bus.finished();
  },
  async cancelTask() {},
};

test("an artifact signed in an agent verifies at its client, as the SDK holds it and as it was sent", async (t) => {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const card = AgentCard.fromJSON({
    name: "agent",
    capabilities: {},
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

  const client = await new ClientFactory().createFromAgentCard(card);
  const request = SendMessageRequest.fromJSON({
    message: { messageId: "m1", role: "ROLE_USER", parts: [{ text: "Report" }] },
  });
  const artifact = ((await client.sendMessage(request)) as Task).artifacts[0]!;

  const expect = { method: "a2a:report", performerId: "agent", inputs: request.message } as const;
  assert.equal(verifier.verifyAttached(artifact, expect).reason, "ok");
  assert.equal(verifier.verifyAttached(artifact, { inputs: request.message }).reason, "ok");
  assert.equal(verifier.check(JSON.stringify(Artifact.toJSON(artifact)), expect)[0]?.reason, "ok");
  assert.equal(
    verifier.verifyAttached({ ...artifact, parts: artifact.parts.slice(1) }).reason,
    "outputs_mismatch",
  );

  const twoFaced = {
    ...artifact,
    parts: artifact.parts.with(0, { ...artifact.parts[0]!, text: "Forged" } as never),
  };
  assert.equal(verifier.verifyAttached(twoFaced).reason, "outputs_mismatch");
});

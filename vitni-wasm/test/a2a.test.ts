// A real A2A agent and client, over HTTP.

import assert from "node:assert/strict";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";

import {
  AgentCard,
  Artifact,
  SendMessageRequest,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import {
  AgentEvent,
  type AgentExecutor,
  DefaultRequestHandler,
  InMemoryTaskStore,
} from "@a2a-js/sdk/server";
import { UserBuilder, jsonRpcHandler } from "@a2a-js/sdk/server/express";
import express from "express";
import {
  type A2AAnswer,
  A2AChecker,
  Verifier,
  generateTestSigner,
  registryFromSigner,
  vitniArtifact,
} from "vitni-wasm";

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

/** Sends each part as a chunk of its own, and signs the whole artifact on the last. */
const streamer: AgentExecutor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const message = { messageId: "m2", role: "ROLE_AGENT", parts: [{ text: "Working" }] };
    const working = { state: "TASK_STATE_WORKING", message };
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: working })));
    const call = { signer, skill: "report", requestParts: userMessage.parts };
    const { metadata } = vitniArtifact({ parts }, call);
    for (const [index, part] of parts.entries()) {
      const lastChunk = index === parts.length - 1;
      const artifact = { artifactId: "a1", parts: [part], ...(lastChunk && { metadata }) };
      const update = { taskId, contextId, artifact, append: index > 0, lastChunk };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
    }
    const done = { taskId, contextId, status: { state: "TASK_STATE_COMPLETED" } };
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(done)));
    bus.finished();
  },
  async cancelTask() {},
};

const request = SendMessageRequest.fromJSON({
  message: { messageId: "m1", role: "ROLE_USER", parts: [{ text: "Report" }] },
});

async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

async function clientOf(t: TestContext, executor: AgentExecutor) {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const card = AgentCard.fromJSON({
    name: "agent",
    capabilities: { streaming: true },
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

  return new ClientFactory().createFromAgentCard(card);
}

test("an artifact signed in an agent verifies at its client, as the SDK holds it and as it was sent", async (t) => {
  const client = await clientOf(t, executor);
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

const checker = (options = {}) => new A2AChecker(verifier, { performerId: "agent", ...options });
const rejected = (reason: string) => ({ code: "rejected", reason });

test("the checker gives the parts of a streamed artifact, and of a reply", async (t) => {
  const [client, same] = [await clientOf(t, streamer), checker()];
  const answers: A2AAnswer[] = [
    ...(await collect(same.stream("report", request.message!, client.sendMessageStream(request)))),
    ...(await same.reply("report", request.message!, client.sendMessage(request))),
  ];
  assert.equal(answers.length, 2);
  for (const answer of answers) {
    assert.deepEqual([answer.parts, answer.artifactId], [parts, "a1"]);
    assert.equal(answer.verdict.receipt.method, "a2a:report");
    assert.equal(
      verifier.assertValid(answer.journalLines[0]!).receipt_id,
      answer.verdict.receipt_id,
    );
  }
});

test("a stream that is cut short, changed, replayed or for another request is rejected", async (t) => {
  const client = await clientOf(t, streamer);
  const same = checker();
  const events = await collect(client.sendMessageStream(request));
  const check = (
    events: unknown[],
    by = checker({ maxAgeMs: 600_000 }),
    message = request.message!,
  ) => collect(by.stream("report", message, events));
  await assert.rejects(check(events.slice(0, -2)), rejected("missing_receipt"));
  await assert.rejects(check([]), rejected("missing_receipt"));
  await assert.rejects(check(events.toSpliced(2, 1)), rejected("outputs_mismatch"));
  const otherMessage = { ...request.message!, parts: [] };
  await assert.rejects(check(events, same, otherMessage), rejected("inputs_mismatch"));
  await assert.rejects(
    check(events, checker({ performerId: "b" })),
    rejected("performer_mismatch"),
  );
  assert.equal((await check(events, same)).length, 1);
  await assert.rejects(check(events, same), rejected("replayed"));

  const redrafted = events.toSpliced(1, 0, events[1]!, events[2]!);
  await assert.rejects(check(redrafted), rejected("missing_receipt"));
  assert.equal(
    (await check(redrafted, checker({ allowDrafts: true, maxAgeMs: 600_000 }))).length,
    1,
  );
});

test("after a restart, an A2A 0.3 task may also list what answered its earlier messages", async () => {
  const [before, after] = [checker(), checker()];
  const [first, second] = ["Ada", "Bo"].map((text) => ({
    taskId: "t1",
    parts: [{ kind: "text", text }],
  }));
  const artifacts = [first!, second!].map(({ parts }, index) =>
    vitniArtifact(
      { artifactId: `a${index}`, parts },
      { signer, skill: "echo", requestParts: parts },
    ),
  );
  const task = { kind: "task", id: "t1", contextId: "c1", artifacts };
  await assert.rejects(before.reply("echo", second!, task), rejected("inputs_mismatch"));
  after.sentEarlier("t1", "echo", first!, new Date());
  const answers = await after.reply("echo", second!, task);
  assert.deepEqual(
    answers.map((answer) => answer.parts),
    [[{ text: "Bo" }]],
  );
});

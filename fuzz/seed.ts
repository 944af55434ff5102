// Writes each fuzz target's first inputs to fuzz/corpus, from our own conformance vectors.

import { createHash, createPrivateKey, createPublicKey } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";

const VECTORS = new URL("../conformance/vectors/", import.meta.url);
const LINE_FEED = Buffer.from("\n");

function save(target: string, ...parts: Buffer[]) {
  const folder = new URL(`corpus/${target}/`, import.meta.url);
  const input = Buffer.concat(parts);
  mkdirSync(folder, { recursive: true });
  writeFileSync(new URL(createHash("sha1").update(input).digest("hex"), folder), input);
}

for (const file of readdirSync(VECTORS)) {
  const vector = JSON.parse(readFileSync(new URL(file, VECTORS), "utf8"));
  const stdin = vector.input_raw_b64
    ? Buffer.from(vector.input_raw_b64, "base64")
    : Buffer.from(vector.input_raw ?? JSON.stringify(vector.input));
  save("commands", Buffer.from(vector.command), LINE_FEED, stdin);
  if (vector.command === "jcs") save("json", stdin);

  if (vector.command === "verify") save("files", stdin);
  if (vector.command === "verify") save("files", Buffer.from(JSON.stringify(vector.input?.keys ?? {}, null, 2)));

  const { raw_b64: stream, signed_receipt: jws } = vector.input ?? {};
  if (typeof stream === "string") save("sse", Buffer.from(stream, "base64"));
  if (typeof jws === "string") {
    const [header, payload = Buffer.of()] = jws.split(".").map((segment) => Buffer.from(segment, "base64url"));
    save("jws", Buffer.from(jws));
    save("jws", header, LINE_FEED, payload);
  }
}

// This target reads its input as a structure. Runs of one small byte select the keys with wide tables.
for (const byte of [0x01, 0x81]) save("tables", Buffer.alloc(256, byte));

// The log's targets start from the fixture whose keys they trust.
const LOG_SEEDS = {
  checkpoint: ["log/checkpoint", "trust.txt", "log/tile/entries/000.p/2"],
  proof: ["receipt.tlog-proof"],
  bundle: ["bundle.json"],
};
for (const [target, files] of Object.entries(LOG_SEEDS)) {
  for (const file of files) {
    save(target, readFileSync(new URL(`../vitni-verify/tests/fixtures/0.1.0/log/${file}`, import.meta.url)));
  }
}

const fixture = (name: string) => readFileSync(new URL(`../vitni-verify/tests/fixtures/0.1.0/${name}`, import.meta.url));
for (const name of ["checkpoint", "history", "cosigned", "tile/0/000.p/2", "tile/entries/000.p/2"]) {
  save("folder", Buffer.from(name), LINE_FEED, fixture(`log/log/${name}`));
}
save("folder", Buffer.from("index\n\0\0\0\0"));
save("folder", Buffer.from("bookmark\n100 uEiA\n"));

// Each form of key that `key import` reads.
const sshStrings = (...strings: (string | Buffer)[]) =>
  Buffer.concat(strings.flatMap((string) => [Buffer.of(0, 0, 0, string.length), Buffer.from(string)]));
for (const name of ["ed.key", "ec.key"]) {
  const { d, ...jwk } = JSON.parse(String(fixture(`keys/${name}`)));
  const secret = createPrivateKey({ key: { ...jwk, d }, format: "jwk" });
  const spki = createPublicKey(secret).export({ type: "spki", format: "der" });
  const pem = createPublicKey(secret).export({ type: "spki", format: "pem" });
  const [kind, ...fields] = jwk.y ? ["ecdsa-sha2-nistp256", "nistp256", spki.subarray(-65)] : ["ssh-ed25519", spki.subarray(-32)];
  const ssh = sshStrings(kind, ...fields);
  const sshSecret = Buffer.concat([Buffer.alloc(8), ssh, sshStrings(Buffer.from(d, "base64url"))]);
  const advertised = JSON.stringify({ jsonrpc: "2.0", result: { vitni_keys: { srv: { k: jwk } } } });
  for (const file of [
    d,
    pem,
    spki,
    spki.toString("hex"),
    secret.export({ type: "pkcs8", format: "der" }),
    secret.export({ type: jwk.y ? "sec1" : "pkcs8", format: "pem" }),
    `${kind} ${ssh.toString("base64")}`,
    Buffer.concat([Buffer.from("openssh-key-v1\0"), sshStrings("none", "none", ""), Buffer.of(0, 0, 0, 1), sshStrings(ssh, sshSecret)]),
    `data: ${advertised}\n\n`,
    ...[
      { ...jwk, d },
      { keys: [{ ...jwk, use: "sig", key_ops: ["verify"], exp: 1 }] },
      { PublicKey: spki.toString("base64"), KeyUsage: "SIGN_VERIFY" },
      { key: jwk, attributes: { enabled: true, nbf: 1 } },
      { data: { type: "t", supports_signing: true, keys: { 1: { public_key: pem } } } },
    ].map((reply) => JSON.stringify(reply)),
  ]) {
    save("files", Buffer.from(file));
  }
}

// Runs and acceptances, as if by the performer whose key the target has.
const evidence = new URL("../vitni-verify/tests/fixtures/0.1.0/gate-bundle/evidence.json", import.meta.url);
for (const { signed_receipt: jws } of JSON.parse(readFileSync(evidence, "utf8")).receipts) {
  const payload = String(Buffer.from(jws.split(".")[1], "base64url")).replaceAll(/"(srv|lead)"/g, '"tide-tables"');
  save("jws", Buffer.from(`{"alg":"EdDSA","kid":"key-1"}\n${payload}`));
}
save("files", readFileSync(evidence));

// The first line of these says which of the hook's and the gate's readers takes the rest.
const event = { session_id: "s", hook_event_name: "PostToolUse", tool_name: "t", tool_input: { a: 1.5 }, duration: 4 };
const handler = { type: "command", command: "v hook --key vitni-hook.key" };
for (const seed of [
  `event\n${JSON.stringify({ ...event, tool_response: { exitCode: 1, isError: false, interrupted: true } })}`,
  `event\n${JSON.stringify({ ...event, error_message: "no", failure_type: "timeout", is_interrupt: true })}`,
  `settings\n${JSON.stringify({ hooks: { AfterTool: [{ hooks: [handler, {}] }], postToolUse: [handler] } }, null, 1)}`,
  'settings\n{"version": 1, /* a */ "hooks": {"PostToolUse": [{"matcher": "x"},], // b\n}}',
  'config\n[check."a.b"]\ncommand = ["sh", "src/a.c"]\neditable = ["*"]\nperformer = ["x", "y"]\nlimits = """\n."""',
  'config\n[check.a]\ncommand = ["make"]\ninputs = ["**"]\nperformer = "x"\napprover = "y"\nestablishes = "\\u007f"',
  "pattern\n./{src/**/*.[a-c],t?p}",
  "pattern\nsrc/*/\\{b\\}/**",
  "ignore\n*.c\r\n!/src/a.[a-c]\n# a\n**/{b}/\n",
]) {
  save("agent", Buffer.from(seed));
}

// What operators hand over, and what auditors ask.
const receipt = readFileSync(new URL("../vitni-verify/tests/fixtures/0.1.0/log/receipt.jws", import.meta.url), "utf8").trim();
for (const text of [
  `: hello\nevent: message\nid: 1\ndata: {"jsonrpc":"2.0","id":1,\ndata: "result":{"content":[],"_meta":{"dev.vitni/receipt":"${receipt}"}}}\n\n`,
  `uEiB\n[INFO] ${receipt}\n"a","${receipt}"\n{"log":{"jws":"${receipt.slice(0, -9)}"}}`,
  `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"add","arguments":{},"message":{"parts":[]}}}`,
  `00-${"1".repeat(32)}-${"2".repeat(16)}-01`,
  "2026-11",
  "1969-12-31 23:30",
  "2026-11-01T09:30:15.5+01:00",
]) {
  save("files", Buffer.from(text));
}

const result = { content: [], _meta: { "dev.vitni/receipt": "e30.e30." } };
const task = { id: 1, result: { resultType: "task", taskId: "t" } };
const artifact = { artifactId: "a", parts: [{ text: "hi" }], metadata: result._meta };
for (const messages of [
  [{ jsonrpc: "2.0", id: 1, result }],
  [[{ id: "1", error: { code: -32602 } }, { method: "notifications/cancelled", params: { requestId: 1 } }]],
  [task, { method: "notifications/tasks", params: { taskId: "t", status: "completed", result } }],
  [{ usd_micros: "7", tokens: 1e3, status: "PARTIAL", reason: "TIMEOUT", requester_id: "acme", children: ["e30.e30."] }],
  [{ "dev.vitni/challenge": "a-_9", traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-01` }],
  [{ revision: 2, has_result: true, started: "e30.e30.", ext: { "dev.vitni/children": [] } }],
  [{ artifactUpdate: { artifact, append: true, lastChunk: true } }, { task: { artifacts: [artifact] } }],
]) {
  save("mcp", Buffer.from(messages.map((message) => JSON.stringify(message)).join("\n")));
}

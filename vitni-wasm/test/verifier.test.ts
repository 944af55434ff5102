import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { type Expect, Verifier, attachReceipt, decodeUnverified } from "vitni-wasm";

import { ORIGIN, logOf } from "./log-fixture.ts";
import { hasCode, hashOfJson, payloadOf, performer, textResult } from "./support.ts";

const [srv, boss] = [performer("srv"), performer("boss")];
const keyring = { ...srv.keyring(), ...boss.keyring() };
const verifier = new Verifier(keyring);
const call = { method: "mcp:add", inputs: { a: 2, b: 3 }, outputs: textResult("5") } as const;
const reasons = (verdicts: { reason: string }[]) => verdicts.map(({ reason }) => reason);

test("a valid verdict says what was compared, and holds the receipt", () => {
  const signed = srv.sign({ ...call, token: "t" });
  const verdict = verifier.verify(signed, {
    ...call,
    performerId: "srv",
    token: "t",
    status: "OK",
    maxAgeMs: 600_000,
  });
  assert.ok(verdict.valid);
  assert.deepEqual(verdict.checks_performed, [
    "signature",
    "schema",
    "method",
    "performer",
    "inputs",
    "outputs",
    "token",
    "status",
    "age",
  ]);
  assert.deepEqual(verdict.receipt, payloadOf(signed));
  assert.equal(verdict.receipt_id, hashOfJson(verdict.receipt));
  const bare = verifier.verify(signed);
  assert.ok(bare.valid && bare.caveats.includes("outputs_not_compared"));
});

test("each expectation that is not met has its own reason", () => {
  const signed = srv.sign({ ...call, ts: "2020-01-01T00:00:00Z" });
  const unmet: Record<string, Expect> = {
    context_mismatch: { method: "mcp:subtract" },
    performer_mismatch: { performerId: "boss" },
    inputs_mismatch: { inputs: { a: 2 } },
    outputs_mismatch: { outputs: textResult("6") },
    token_mismatch: { token: "t" },
    status_mismatch: { status: "FAILED" },
    stale: { maxAgeMs: 1000 },
    proof_required: { requireLog: true },
  };
  assert.deepEqual(
    reasons(Object.values(unmet).map((expect) => verifier.verify(signed, expect))),
    Object.keys(unmet),
  );
});

test("a receipt inside a result is compared with that result", () => {
  const result = attachReceipt("mcp", textResult("5"), srv.sign(call));
  const verdict = verifier.verifyAttached(result);
  assert.equal(verdict.valid && verdict.receipt.method, "mcp:add");
  assert.equal(
    verifier.verifyAttached({ ...result, ...textResult("6") }).reason,
    "outputs_mismatch",
  );
  assert.equal(verifier.verifyAttached(textResult("5")).reason, "missing_receipt");
});

test("a long integer is compared exactly in text, and with a caveat in a value", () => {
  const text = '{"id": 9007199254740993}';
  const signed = srv.sign({ ...call, inputs: text });
  assert.ok(verifier.verify(signed, { inputs: text }).valid);
  assert.equal(
    verifier.verify(signed, { inputs: text.replace("993", "992") }).reason,
    "inputs_mismatch",
  );
  const rounded = verifier.verify(signed, { inputs: JSON.parse(text) });
  assert.ok(rounded.valid && rounded.caveats.includes("exact_integers_not_compared"));
});

test("bulk verdicts are those of single ones, in order", () => {
  const good = Array.from({ length: 600 }, () => srv.sign(call));
  const receipts = good.map((signed, index) =>
    index % 7 === 0 ? signed.slice(0, -86) + good[1]!.slice(-86) : signed,
  );
  const verdicts = verifier.verifyAll(receipts);
  assert.deepEqual(
    verdicts,
    receipts.map((signed) => verifier.verify(signed)),
  );
  assert.equal(reasons(verdicts).filter((reason) => reason === "bad_signature").length, 86);
});

test("a chain verifies only with its own links", () => {
  const root = boss.sign(call);
  const leaf = srv.sign({ ...call, parent: root });
  const chain = verifier.verifyChain([leaf, root], { performerId: "srv" });
  assert.deepEqual(chain.valid && chain.path.map(({ receipt }) => receipt.performer_id), [
    "srv",
    "boss",
  ]);
  assert.equal(verifier.verifyChain([leaf, boss.sign(call)]).reason, "link_mismatch");
  assert.equal(verifier.verifyChain([]).reason, "empty_chain");
});

test("files are read as people save them, across the pieces that they are cut into", () => {
  const lines = Array.from({ length: 500 }, () => srv.sign(call));
  const result = JSON.stringify(attachReceipt("mcp", textResult("6"), lines[0]!), null, 2);
  const content = `\ufeff${lines.join("\r\n\r\n")}`;
  const verdicts = verifier.check([
    { name: "a.jws", content },
    Buffer.from(result),
    lines[0]!.slice(0, 99),
  ]);
  assert.deepEqual(reasons(verdicts), [...lines.map(() => "ok"), "outputs_mismatch", "malformed"]);
  assert.deepEqual(
    [verdicts[499]?.source, verdicts[499]?.signed_receipt],
    ["a.jws:999", lines[499]],
  );
});

test("UTF-16 is read, and a compressed file is an error and no accusation", () => {
  const utf16 = (text: string) => Buffer.from(`\ufeff${text}\r\n`, "utf16le");
  const own = new Verifier(utf16(JSON.stringify(keyring)));
  const report = own.audit([utf16(srv.sign(call)), utf16(srv.sign(call)).swap16()]);
  assert.deepEqual([report.valid, report.receipts], [true, 2]);
  const packed = { name: "a.gz", content: gzipSync(srv.sign(call)) };
  assert.throws(() => own.audit(packed), hasCode("invalid_input", /a.gz is compressed/));
});

test("an empty file is never valid", () => {
  assert.throws(() => verifier.check("\n"), hasCode("invalid_input", /no receipts/));
  assert.equal(verifier.audit("").valid, false);
});

test("an audit adds up a tree exactly, and notices a child that was removed", () => {
  const started = boss.sign({ method: call.method, inputs: call.inputs, started: true });
  const child = srv.sign({ ...call, parent: started, cost: { usdMicros: 2n ** 64n } });
  const children = [decodeUnverified(child).receipt_id];
  const final = boss.sign({ ...call, finishes: started, children, cost: { usdMicros: 1 } });

  const report = verifier.audit([final, child, started, child].join("\n"), { entries: true });
  assert.deepEqual(
    [report.valid, report.receipts, report.totals.usd_micros],
    [true, 3, "18446744073709551617"],
  );
  assert.deepEqual(
    report.entries?.map(({ statement }) => statement?.status),
    ["OK", "OK", "started"],
  );
  assert.deepEqual(reasons(verifier.audit([started, final]).findings), ["missing_child"]);
});

test("a callback may throw, or use the package, in the middle of an audit", () => {
  const file = Array.from({ length: 400 }, () => srv.sign(call)).join("\n");
  assert.throws(() => verifier.audit(file, { onVerdict: () => assert.fail("stop") }), /stop/);
  assert.equal(verifier.audit(file, { onVerdict: () => new Verifier({}) }).receipts, 400);
});

const logged = [srv.sign({ ...call, logPolicy: "logged_required" }), srv.sign(call)] as [
  string,
  string,
];
const { trust, proofs, bundle } = logOf(logged);

test("a proof from a trusted log takes a receipt to level L2", () => {
  const trusting = new Verifier(keyring, { trust, witnesses: 1 });
  const verdict = trusting.verify(logged[0], { proofs: [proofs[0]] });
  assert.ok(verdict.valid);
  assert.deepEqual(
    [verdict.level, verdict.log],
    ["L2", { origin: ORIGIN, index: 0, time: "2026-06-01T00:00:00Z", witnesses: 1 }],
  );
  const result = {
    ...call.outputs,
    _meta: { "dev.vitni/receipt": logged[0], "dev.vitni/proof": proofs[0] },
  };
  assert.ok(trusting.verifyAttached(result).valid);

  assert.equal(trusting.verify(logged[0]).reason, "proof_required");
  assert.equal(trusting.verify(logged[0], { proofs: [proofs[1]] }).reason, "bad_proof");
  assert.equal(verifier.verifyAttached(result).reason, "proof_required");
  assert.equal(verifier.verify(srv.sign(call), { proofs: ["junk"] }).reason, "proof_required");
  assert.equal(
    new Verifier(keyring, { trust, witnesses: 2 }).verifyAttached(result).reason,
    "bad_proof",
  );
  assert.equal(
    new Verifier(keyring, { trust: logOf(logged).trust }).verifyAttached(result).reason,
    "bad_proof",
  );
  assert.throws(() => new Verifier(keyring, { witnesses: 1 }), hasCode("invalid_trust"));
  assert.throws(
    () => new Verifier(keyring, { trust: "nonsense" }),
    hasCode("invalid_trust", /line 1/),
  );
});

test("a bundle's proofs and contents are verified", () => {
  const trusting = new Verifier(keyring, { trust });
  const withInputs = (text: string) => bundle({ [hashOfJson(call.inputs)]: { text } });
  const verdicts = trusting.check(withInputs(JSON.stringify(call.inputs)));
  assert.deepEqual(
    verdicts.map(
      (verdict) => verdict.valid && [verdict.level, verdict.inputs_matched, verdict.proof],
    ),
    [
      ["L2", "mcp_arguments", proofs[0]],
      ["L2", "mcp_arguments", proofs[1]],
    ],
  );
  assert.deepEqual(reasons(trusting.check(withInputs("{}"))), [
    "inputs_mismatch",
    "inputs_mismatch",
  ]);
  assert.equal(trusting.audit(bundle(), { requireLog: true }).proved, 2);
});

test("a proof saves a receipt that was logged before its key was revoked", () => {
  const revoked = (revoked_at: string) =>
    new Verifier({ srv: { k1: { ...srv.publicJwk, status: "revoked", revoked_at } } }, { trust });
  assert.deepEqual(reasons(revoked("2026-07-01T00:00:00Z").check(bundle())), ["ok", "ok"]);
  assert.deepEqual(reasons(revoked("2026-05-01T00:00:00Z").check(bundle())), [
    "revoked_key",
    "revoked_key",
  ]);
});

test("an audit selects and groups in the zone that it is given", () => {
  const dated = (ts: string, requesterId: string, usdMicros: number) =>
    srv.sign({ ...call, ts, requesterId, cost: { usdMicros } });
  const journal = [
    dated("2026-11-01T03:59:59Z", "acme", 1),
    dated("2026-11-01T04:00:00Z", "acme", 2),
    dated("2026-11-02T04:30:00Z", "acme", 4),
    dated("2026-11-02T05:00:00Z", "acme", 8),
    dated("2026-11-02T05:00:00Z", "globex", 16),
  ].join("\n");
  const report = verifier.audit(journal, {
    from: "2026-11-01",
    to: new Date("2026-12-01"),
    where: { requester: "acme" },
    by: "day",
    timeZone: "America/New_York",
  });
  assert.deepEqual(
    report.groups?.map(({ day, usd_micros }) => `${day} ${usd_micros}`),
    ["2026-11-01 6", "2026-11-02 8"],
  );
  assert.equal(report.context?.totals.usd_micros, "17");
  for (const options of [
    { timeZone: "Mars" },
    { where: { requester: undefined } },
    { from: undefined },
    { requireLog: undefined },
  ]) {
    assert.throws(() => verifier.audit(journal, options), hasCode("invalid_input"));
  }
});

test("a proof in an audit has to fit one receipt, and not all", () => {
  const trusting = new Verifier(keyring, { trust });
  assert.equal(trusting.audit(logged, { proofs: [proofs[0]] }).valid, true);
  const { findings } = trusting.audit(logged[1], { proofs: [proofs[0]] });
  assert.deepEqual(reasons(findings), ["bad_proof"]);
});

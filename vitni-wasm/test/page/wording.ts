// Whether the page says the true thing.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { attachReceipt, decodeUnverified, hashOf } from "vitni-wasm";

import { ORIGIN, logOf } from "../log-fixture.ts";
import { performer, textResult } from "../support.ts";
import { type Scenarios, type User, call, srv } from "./user.ts";

const rpc = (members: object) => ({ jsonrpc: "2.0", id: 1, ...members });
const two = (action: object = {}) =>
  [0, 1].map(() => srv.sign({ ...call, ...action })) as [string, string];
let files = 0;

async function compare(user: User, side: string, content: string | object, outcome: RegExp) {
  const name = `saved-${++files}.json`;
  await user.choose(`.comparison.${side}`, { [name]: content });
  await user.sees(`.comparison.${side}`, new RegExp(`${name} ${outcome.source}`));
}

export const wording: Scenarios = {
  async "an MCP call is compared alone or inside its message, and the checks follow"(user) {
    await user.load(srv.sign(call));
    await user.sees(".checks", /inputs were not compared.*outputs were not compared/);
    const request = (name: string, a: number) =>
      rpc({ method: "tools/call", params: { name, arguments: { a } } });
    await compare(user, "inputs", request("add", 3), /is not the request/);
    await compare(user, "inputs", request("subtract", 2), /is not .*another tool/);
    await compare(user, "inputs", rpc({ result: {} }), /could not be compared/);
    await compare(user, "inputs", '\ufeff{\r\n  "a": 2.0\r\n}', /is the request/);
    await compare(user, "inputs", request("add", 2), /holds the request/);
    await compare(user, "outputs", rpc({ result: textResult("6") }), /is not the result/);
    await user.sees(".checks", "The result differs");
    await compare(user, "outputs", "5 and more", /could not be compared: it is not one JSON/);
    await compare(user, "outputs", request("add", 2), /could not be compared/);
    await compare(user, "outputs", rpc({ result: call.outputs }), /holds the result/);
    await compare(
      user,
      "outputs",
      { ...call.outputs, _meta: { a: 1 } },
      /is the.*_meta is not covered/,
    );
    await user.sees(".checks", /input is the one signed for.*result that came with it is the one/);
    assert.doesNotMatch(await user.run(".checks", "return it.textContent"), /not compared|differs/);
  },

  async "an A2A artifact is compared inside its task"(user) {
    const [message, artifact] = [{ parts: [{ text: "Hi" }] }, { parts: [{ text: "Hello" }] }];
    await user.load(srv.sign({ method: "a2a:greet", inputs: message, outputs: artifact }));
    const artifacts = [{ parts: [{ text: "Other" }] }, { ...artifact, name: "renamed" }];
    const task = rpc({ result: { task: { id: "t", contextId: "c", artifacts } } });
    await compare(user, "outputs", task, /holds the result.*Only the content of the artifact/);
    await compare(user, "inputs", rpc({ method: "SendMessage", params: { message } }), /holds the/);
  },

  async "a bundle after the result shows and compares its content, and names its level"(user) {
    const receipts = two();
    const { trust, bundle } = logOf(receipts);
    await user.load(JSON.stringify(attachReceipt("mcp", call.outputs, receipts[0])));
    await user.sees("#detail", /Result5.*inputs were not compared/s);
    const contents = { [hashOf(call.inputs)]: { text: '{"a":2}' } };
    await user.choose("#receipts", { "bundle.json": bundle(contents) });
    await user.sees("#verdict", /All 2 receipts verify.*2 proofs were not checked.*LevelL1/s);
    await user.set("#filter-search", decodeUnverified(receipts[0]).receipt_id);
    await user.sees("#selection", "1 receipt");
    await user.press("#trees-0");
    await user.sees("#detail", /Request\{"a":2\}Result5.*input is the one signed for/s);
    await user.choose("#trust", { "trust.txt": trust });
    await user.sees("#verdict", /All 2 receipts verify.*LevelL2/s);
    await user.sees("#detail", new RegExp(`Verified, L2.*of the log ${ORIGIN}`, "s"));
    await user.sees("#items", "trust.txt3 keys");
    assert.equal(await user.count("#warnings li"), 0);
  },

  async "proof files count, unless one is for no receipt or has too few witnesses"(user) {
    const receipts = two({ logPolicy: "logged_required" });
    const { trust, proofs } = logOf(receipts);
    await user.load(receipts[0]);
    await user.choose("#receipts", { "0.tlog-proof": proofs[0] });
    await user.sees("#verdict", /Not verified.*1 proof was not checked/s);
    await user.choose("#trust", { "trust.txt": trust });
    await user.sees("#verdict", /The receipt verifies.*LevelL2/s);
    await user.set("#witnesses", "-1");
    await user.sees("#verdict", /Nothing was checked.*number of witnesses has to be/s);
    await user.set("#witnesses", "2");
    await user.sees("#findings", "Bad log proof");
    await user.set("#witnesses", "1");
    await user.choose("#receipts", { "1.tlog-proof": proofs[1] });
    await user.sees("#detail", /1.tlog-proof.*for none of the receipts/s);
  },

  async "withdrawn and unfinished receipts are marked, and gaps are listed"(user) {
    const at = (second: number) => ({ ...call, ts: `2026-05-01T00:00:0${second}Z` });
    const wrong = srv.sign({ ...at(0), cost: { usdMicros: 2_000_000 } });
    await user.load([
      wrong,
      srv.sign({ method: "mcp:add", inputs: {}, started: true, ts: at(1).ts }),
      srv.sign({ ...at(2), corrects: decodeUnverified(wrong).receipt_id }),
      srv.sign({ ...at(3), ext: { "dev.vitni/previous": hashOf("lost") } }),
    ]);
    await user.sees("#verdict", /All 4 receipts verify.*1 gap.*\$2\.00 withdrawn/s);
    await user.sees("#trees", /Withdrawn.*Never finished.*Gap in the journal/);
    await user.sees("#findings-card", /3 notes.*Withdrawn\$2\.00/s);
    await user.press("#complete");
    await user.sees("#verdict", "Not verified: 4 problems");
  },

  async "a customer's share verifies once it is called one"(user) {
    await user.load(srv.sign({ ...call, parent: srv.sign(call) }));
    await user.sees("#findings", "Parent is missing");
    await user.press("#share");
    await user.sees("#verdict", "The receipt verifies");
  },

  async "the wrong keyring, and a revoked key with unchecked proofs, say what to check"(user) {
    const receipts = two({ ts: "2026-05-01T00:00:00Z" });
    const { trust, bundle } = logOf(receipts);
    await user.load(bundle(), performer().keyring());
    await user.sees("#verdict", "Check the keyring first");
    await user.sees("#findings", "Bad signature, or the wrong keyring");
    const revoked = { ...srv.publicJwk, status: "revoked", revoked_at: "2026-07-01T00:00:00Z" };
    await user.choose("#keyring", { "keys.json": { srv: { k1: revoked } } });
    await user.sees("#detail", /Revoked key, proof not checked.*Trust the log first/s);
    await user.choose("#trust", { "trust.txt": trust });
    await user.sees("#verdict", "All 2 receipts verify");

    const forged = srv.sign(call).replace(/[^.]+$/, receipts[0].split(".")[2]!);
    await user.load([receipts[0], forged]);
    await user.sees("#findings .name", /^Bad signature$/);
  },

  async "a keyring that is gone from the disk is named"(user) {
    await user.load(srv.sign(call));
    await user.sees("#verdict", "The receipt verifies");
    rmSync(`${user.folder}/keys.json`);
    await user.paste("#receipts-text", srv.sign(call));
    await user.sees("#verdict", /Nothing was checked.*keys.json has changed on disk/s);
  },
};

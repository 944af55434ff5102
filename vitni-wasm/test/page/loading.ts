// The list of what is loaded, and the files that the page reads.

import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { attachReceipt, generateKey } from "vitni-wasm";

import { textResult } from "../support.ts";
import { type Scenarios, call, srv } from "./user.ts";

const keys = JSON.stringify(srv.keyring());

export const loading: Scenarios = {
  async "the sample verifies, and each way of tampering with it is caught"(user) {
    await user.press("#sample");
    await user.sees("#verdict", /All 8 receipts verify.*\$0\.4354/s);
    for (const [tampering, finding] of [
      ["result", "The result differs"],
      ["cost", "Bad signature"],
      ["remove", "A call is missing"],
    ] as const) {
      await user.press(`[data-tamper=${tampering}]`);
      await user.sees("#detail .problem", finding);
      await user.sees("#verdict", /Not verified.*\$0\.1354/s);
    }
  },

  async "the sample goes, with its demands, when the user adds anything"(user) {
    await user.press("#sample");
    await user.press("#require-log");
    await user.sees("#verdict", "Not verified");
    await user.paste("#receipts-text", srv.sign(call));
    await user.sees("#verdict", /Nothing was checked.*Add a keyring/s);
    await user.paste("#keyring-text", keys);
    await user.sees("#verdict", /The receipt verifies.*\$0\.00/s);
    await user.paste("#receipts-text", srv.sign(call));
    await user.sees("#items", /^ReceiptsPasted text 11 receipt.*1 key.*Pasted text 31 receipt/);
    assert.equal(await user.count("#tamper[hidden]"), 1);
  },

  async "a drop anywhere is added, and removing or repairing it restores the verdict"(user) {
    const signed = srv.sign(call);
    await user.load(srv.sign(call));
    await user.until("#inputs", "!it.open");
    await user.drop("#inputs > summary", { "cut.jws": signed.slice(0, -9) });
    await user.sees("#verdict", "Not verified: 1 problem");
    await user.choose("#receipts", { "cut.jws": signed });
    await user.sees("#items", "cut.jws1 receipt; replaces an earlier copy");
    await user.sees("#verdict", "All 2 receipts verify");
    await user.drop("h1", { "notes.txt": "Dear auditor" });
    await user.sees("#verdict", /Not verified: 1 file could not be read.*notes.txt: no receipts/s);
    await user.press("[aria-label='Remove notes.txt']");
    await user.sees("#verdict", "All 2 receipts verify");
  },

  async "a keyring among the receipts is named, and trusted only on request"(user) {
    await user.drop("h1", { "journal.jws": srv.sign(call), "keys.json": keys });
    await user.sees("#items", "keys.jsona keyring, which is not trusted");
    await user.sees("#verdict", "Add a keyring");
    await user.press("#items .trust");
    await user.sees("#verdict", "The receipt verifies");
    await user.drop("h1", { "more-keys.json": JSON.stringify(srv.keyring(), null, 2) });
    await user.sees("#verdict", /The receipt verifies.*more-keys.json: a keyring/s);
  },

  async "an empty file gets a warning, and typing unloads nothing"(user) {
    await user.load("\n");
    await user.sees("#verdict", /Nothing was checked.*no receipts/s);
    await user.choose("#receipts", { "full.jws": srv.sign(call) });
    await user.sees("#verdict", /The receipt verifies.*journal.jws: the file is empty/s);
    await user.set("#keyring-text", "x");
    await user.set("#receipts-text", srv.sign(call));
    await user.press("#receipts .add");
    await user.sees("#verdict", "All 2 receipts verify");
  },

  async "a faulty keyring, two keyrings and an unknown key are never valid"(user) {
    await user.load(srv.sign(call), { srv: { k1: generateKey("srv", "k1") } });
    await user.sees("#verdict", /keyring keys.json cannot be used.*private/s);
    await user.drop("#keyring-text", { "old.json": keys, "new.json": keys });
    await user.sees("#verdict", /Nothing was checked.*one keyring/s);
    await user.choose("#keyring", { "keys.json": {} });
    await user.sees("#detail", /Unknown key.*unverified/s);
  },

  async "a later copy does not hide a fault in an earlier one"(user) {
    const signed = srv.sign(call);
    const result = (text: string) => attachReceipt("mcp", textResult(text), signed);
    await user.load(signed);
    await user.choose("#receipts", { "edited.json": result("6") });
    await user.choose("#receipts", { "result.json": result("5") });
    await user.sees("#verdict", /Not verified: 1 problem.*compared1of 1/s);
    await user.sees("#trees-0", "The result differs");
    await user.sees("#detail", /edited.json:1: outputs_mismatch.*differs in one copy/s);
  },

  async "it reads gzip, UTF-16 and folders, and names what it cannot read"(user) {
    const utf16 = (text: string) => Buffer.from(`\ufeff${text}\r\n`, "utf16le");
    await user.choose("#keyring", { "keys.json": utf16(keys) });
    await user.choose("#receipts", {
      "a.jws.gz": gzipSync(srv.sign(call)),
      "b.jws": utf16(srv.sign(call)).swap16(),
      "c.jws.gz": gzipSync(utf16(srv.sign(call))),
    });
    await user.sees("#verdict", "All 3 receipts verify");

    // No script can make a real folder drop, so this one has the same interface.
    await user.run(
      "h1",
      `const entry = (fullPath, held) => typeof held === "string"
        ? { fullPath, isFile: true, file: (give) => give(new File([held], "")) }
        : { fullPath, isDirectory: true, createReader: () => ({ readEntries: (give) => give(held.splice(0, 1)) }) };
      const folder = entry("/may", [
        entry("/may/1", [entry("/may/1/j.jws", ${JSON.stringify(srv.sign(call))})]),
        entry("/may/j.jws.torn", "eyJhbGci"),
      ]);
      const dataTransfer = { types: ["Files"], items: [{ webkitGetAsEntry: () => folder, getAsFile() {} }] };
      it.dispatchEvent(Object.assign(new Event("drop", { bubbles: true }), { dataTransfer }));`,
    );
    await user.sees("#verdict", /All 4 receipts verify.*may\/j.jws.torn: left out/s);
    await user.choose("#receipts", {
      "cut.gz": gzipSync(srv.sign(call)).subarray(0, 99),
      "two.gz": Buffer.concat([1, 2].map(() => gzipSync(`${srv.sign(call)}\n`))),
      "all.zip": `PK\x03\x04\n${srv.sign(call)}`,
    });
    await user.sees("#verdict", /3 files could not.*all.zip is a .zip.*cut.gz is damaged.*two.gz/s);
  },

  async "a file of over 1 GiB is named as unread"(user) {
    await user.load(srv.sign(call));
    const [huge] = user.save({ "huge.jws": "" });
    truncateSync(huge!, 2 ** 30 + 1);
    await user.upload("#receipts", [huge!]);
    await user.sees("#verdict", /1 file could not be read.*huge.jws is over 1 GiB/s);
  },

  async "Clear ends a long check at once"(user) {
    await user.run(
      "body",
      `const { postMessage, terminate } = Worker.prototype;
      globalThis.verifying = new Set();
      // A worker that is never given its work stands for a check that takes long.
      Worker.prototype.postMessage = function (message) {
        if (message.name === "verify" && !globalThis.isQuick) verifying.add(this);
        else postMessage.call(this, message);
      };
      Worker.prototype.terminate = function () { verifying.delete(this); terminate.call(this); };`,
    );
    await user.load(srv.sign(call));
    await user.until("#verdict.busy", "verifying.size > 0");
    await user.run("#clear", "it.click(); globalThis.isQuick = true");
    assert.ok(await user.run("#verdict", "return it.hidden && verifying.size === 0"));
    await user.run("#sample", "it.click(); document.querySelector('#clear').click()");
    await user.paste("#keyring-text", keys);
    await user.paste("#receipts-text", srv.sign(call));
    await user.sees("#verdict", "The receipt verifies");
  },
};

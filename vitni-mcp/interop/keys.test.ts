// Proxies that are running while their keys change.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Process, RECEIPT, Scratch, call, mock, program, until } from "./support.ts";

test("a checker that is running follows its keyring", async (t) => {
  const s = new Scratch();
  const checker = new Process(t, [...s.check, "--", ...s.sign, "--", ...mock]);
  const reasonAfter = async (change: () => unknown, news: RegExp) => {
    checker.stderr = "";
    change();
    await until(() => news.test(checker.stderr));
    return (await checker.ask(call(1, "echo"))).error?.data.reason;
  };
  const replace = (text: string) => () => {
    writeFileSync(s.path("draft"), text);
    utimesSync(s.path("draft"), 1, 1);
    renameSync(s.path("draft"), s.keys);
  };
  const keyring = readFileSync(s.keys, "utf8");
  const revoke = ["key", "revoke", "--keys", s.keys, "--performer", "srv", "--kid", Object.keys(JSON.parse(keyring).srv)[0]];
  assert.ok((await checker.ask(call(1, "echo"))).result);
  assert.equal(await reasonAfter(replace("{"), /refused for now/), "unknown_key");
  assert.equal(await reasonAfter(replace(keyring), /read .* again/), undefined);
  // The same length, and the same time.
  assert.equal(await reasonAfter(replace(keyring.replace("srv", "vrs")), /read .* again/), "unknown_key");
  assert.equal(await reasonAfter(replace(keyring), /read .* again/), undefined);
  assert.equal(await reasonAfter(() => spawnSync(program, revoke), /read .* again/), "revoked_key");
});

test("a signer that is running follows its key file, but not to another performer or to none", async (t) => {
  const s = new Scratch();
  const signer = new Process(t, [...s.sign, "--", ...mock]);
  const kidAfter = async (make: (path: string) => unknown, news: RegExp) => {
    await signer.ask(call(1, "echo"));
    signer.stderr = "";
    make(s.path("new.key"));
    renameSync(s.path("new.key"), s.key);
    await until(() => news.test(signer.stderr));
    const signed = (await signer.ask(call(1, "echo"))).result._meta[RECEIPT];
    return JSON.parse(atob(signed.split(".")[0])).kid;
  };
  const key = (verb: string, performer: string, kid: string) => (out: string) =>
    execFileSync(program, ["key", verb, "--performer", performer, "--kid", kid, "--out", out, "--keys", s.keys], { stdio: "pipe" });
  assert.equal(await kidAfter(key("rotate", "srv", "k2"), /signing with "k2"/), "k2");
  assert.match((await signer.ask(call(1, "echo", { text: readFileSync(s.key, "utf8") }))).error.message, /private key/);
  assert.equal(await kidAfter(key("new", "other", "k3"), /another performer's/), "k2");
  assert.equal(await kidAfter((path) => writeFileSync(path, "{"), /earlier key still signs/), "k2");
  assert.equal(s.audit().valid, true);
});

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import canonicalize from "canonicalize";
import { type Browser, chromium } from "playwright-core";
import { type ErrorCode, Performer, VitniError, generateKey } from "vitni-wasm";

export function performer(id = "srv"): Performer {
  return Performer.fromKeyFile(generateKey(id, "k1"));
}

export function textResult(text: string) {
  return { content: [{ type: "text" as const, text }] };
}

/** A hash string, made without the package. */
export function hashOfBytes(bytes: string | Uint8Array): string {
  const digest = createHash("sha256").update(bytes).digest();
  return `u${Buffer.concat([Buffer.from([0x12, 0x20]), digest]).toString("base64url")}`;
}

export function hashOfJson(value: unknown): string {
  return hashOfBytes(canonicalize(value)!);
}

export function payloadOf(signed: unknown) {
  return JSON.parse(String(Buffer.from(String(signed).split(".")[1]!, "base64url")));
}

export function hasCode(code: ErrorCode, words = /./) {
  return (error: unknown) => {
    assert.ok(error instanceof VitniError, `not a VitniError: ${String(error)}`);
    assert.equal(error.code, code, error.message);
    assert.match(error.message, words);
    return true;
  };
}

export function launchChromium(): Promise<Browser> {
  const onPath = (process.env["PATH"] ?? "")
    .split(delimiter)
    .flatMap((folder) =>
      ["chromium", "google-chrome", "chromium-browser"].map((name) => join(folder, name)),
    );
  const executablePath = process.env["CHROMIUM"] ?? onPath.find(existsSync);
  assert.ok(executablePath, "Chromium is not on the PATH; install it, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

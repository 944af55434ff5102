// A log of two entries with one witness, written from the C2SP formats and not with the package.

import { createHash, sign } from "node:crypto";

import { hashOfBytes, hashOfJson, keyPair, payloadOf } from "./support.ts";

export const ORIGIN = "example.com/log";

function sha256(...parts: (string | Uint8Array)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
}

function noteKey(name: string, type: 1 | 4) {
  const { privateKey, publicKey } = keyPair();
  const key = Buffer.concat([
    Buffer.of(type),
    Buffer.from(publicKey.export({ format: "jwk" }).x!, "base64url"),
  ]);
  const id = sha256(`${name}\n`, key).subarray(0, 4);
  return {
    vkey: `${name}+${id.toString("hex")}+${key.toString("base64")}`,
    line(body: string, seconds: number): string {
      const time = Buffer.alloc(8);
      time.writeBigUInt64BE(BigInt(seconds));
      const message = type === 1 ? body : `cosignature/v1\ntime ${seconds}\n${body}`;
      const parts = [
        id,
        ...(type === 1 ? [] : [time]),
        sign(null, Buffer.from(message), privateKey),
      ];
      return `— ${name} ${Buffer.concat(parts).toString("base64")}\n`;
    },
  };
}

export function logOf(receipts: [string, string], time = "2026-06-01T00:00:00Z") {
  const keys = [noteKey(ORIGIN, 1), noteKey(ORIGIN, 4), noteKey("witness.example", 4)];
  const leaves = receipts.map((signed) =>
    sha256(Buffer.of(0), `${hashOfJson(payloadOf(signed))} ${hashOfBytes(signed)}\n`),
  );
  const body = `${ORIGIN}\n2\n${sha256(Buffer.of(1), ...leaves).toString("base64")}\n`;
  const checkpoint = `${body}\n${keys.map((key) => key.line(body, Date.parse(time) / 1000)).join("")}`;
  const proofs = [0, 1].map(
    (index) =>
      `c2sp.org/tlog-proof@v1\nindex ${index}\n${leaves[1 - index]!.toString("base64")}\n\n${checkpoint}`,
  ) as [string, string];
  const bundle = (contents = {}) =>
    JSON.stringify({
      vitni_bundle: 1,
      receipts: receipts.map((signed_receipt, index) => ({ signed_receipt, proof: proofs[index] })),
      contents,
    });
  return { trust: keys.map((key) => key.vkey).join("\n"), proofs, bundle };
}

// The Node stack: node:crypto with canonicalize, each key imported once.

import { type KeyObject, createHash, sign, verify } from "node:crypto";

import canonicalize from "canonicalize";
import * as vitni from "vitni-wasm";

import { keyPair } from "../test/support.ts";
import { list } from "./table.ts";

export type Alg = "EdDSA" | "ES256";

const canonical = (value: unknown) => canonicalize(value)!;
const base64url = (text: string) => Buffer.from(text).toString("base64url");

export function peerHash(value: unknown): string {
  const digest = createHash("sha256").update(canonical(value)).digest();
  return `u${Buffer.concat([Buffer.from([0x12, 0x20]), digest]).toString("base64url")}`;
}

/** A new key, with `count` receipts that it signed. Each has the members of `added`. */
export function fixture(alg: Alg, count = 1000, added: object = {}, performerId = "srv-demo") {
  const { privateKey, publicKey } = keyPair(alg);
  const publicJwk = { ...publicKey.export({ format: "jwk" }), alg, status: "active" };
  const signer = { privateKey, publicJwk, performerId, kid: "key-1" };
  const payloads = list(count, (a) => ({
    ...vitni.buildReceiptPayload({
      signer,
      toolName: "add",
      params: { a },
      result: { content: [a] },
      wallMs: a,
    }),
    ...added,
  }));
  const hash = alg === "EdDSA" ? null : "sha256";
  const using = (key: KeyObject) => ({ key, dsaEncoding: "ieee-p1363" }) as const;
  return {
    signer,
    payloads,
    keys: vitni.registryFromSigner(signer),
    receipts: payloads.map((payload) => vitni.signReceipt(payload, signer)),
    peerSign(payload: object): string {
      const message = `${base64url(canonical({ alg, kid: signer.kid }))}.${base64url(canonical(payload))}`;
      return `${message}.${sign(hash, Buffer.from(message), using(privateKey)).toString("base64url")}`;
    },
    peerVerify(signed: string): boolean {
      const [header, payload, signature] = signed
        .split(".")
        .map((part) => Buffer.from(part, "base64url"));
      const [text, message] = [
        String(payload),
        Buffer.from(signed.slice(0, signed.lastIndexOf("."))),
      ];
      return (
        JSON.parse(String(header)).alg === alg &&
        verify(hash, message, using(publicKey), signature!) &&
        canonical(JSON.parse(text)) === text
      );
    },
  };
}

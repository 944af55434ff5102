// Verifies ours.jws with jose, then signs jose.jws for the same call with a key of jose's own.
import { Buffer } from "node:buffer";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { argv, stdout } from "node:process";
import { equal } from "node:assert/strict";
import canonicalize from "canonicalize";
import * as jose from "jose";

const alg = argv[2];
const read = (name) => readFileSync(name, "utf8").trim();
const hashString = (digest) => `u${Buffer.from([0x12, 0x20, ...digest]).toString("base64url")}`;
const hashOf = (name) => hashString(createHash("sha256").update(canonicalize(JSON.parse(read(name)))).digest());

const findKey = ({ kid }) => jose.importJWK(JSON.parse(read("keys.json")).ours[kid], alg);
const verified = await jose.compactVerify(read("ours.jws"), findKey, { algorithms: [alg] });
const payload = Buffer.from(verified.payload).toString();
const receipt = JSON.parse(payload);
equal(canonicalize(receipt), payload);
equal(receipt.inputs_hash, hashOf("in.json"));
equal(receipt.outputs_hash, hashOf("out.json"));
stdout.write(`verified ${receipt.method} by ${receipt.performer_id}\n`);

const { privateKey, publicKey } = await jose.generateKeyPair(alg);
const own = { ...receipt, performer_id: "jose", ts: new Date().toISOString(), nonce: hashString(randomBytes(32)) };
const signer = new jose.CompactSign(Buffer.from(canonicalize(own))).setProtectedHeader({ alg, kid: "j1" });
writeFileSync("jose.jws", await signer.sign(privateKey));
writeFileSync("jose.jwk", JSON.stringify({ ...(await jose.exportJWK(publicKey)), kid: "j1" }));

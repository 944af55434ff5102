// Times the built package beside the Node stack: node:crypto with canonicalize, the key imported once.

import { execFileSync } from "node:child_process";
import {
  type KeyObject,
  createHash,
  generateKeyPairSync,
  randomBytes,
  sign,
  verify,
} from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import canonicalize from "canonicalize";
import * as vitni from "vitni-wasm";

const ROUNDS = 9;
const canonical = (value: unknown) => canonicalize(value)!;
const base64url = (text: string) => Buffer.from(text).toString("base64url");

function peerHash(value: unknown): string {
  const digest = createHash("sha256").update(canonical(value)).digest();
  return `u${Buffer.concat([Buffer.from([0x12, 0x20]), digest]).toString("base64url")}`;
}

function fixture(alg: "EdDSA" | "ES256") {
  const { privateKey, publicKey } =
    alg === "EdDSA"
      ? generateKeyPairSync("ed25519")
      : generateKeyPairSync("ec", { namedCurve: "P-256" });
  const publicJwk = { ...publicKey.export({ format: "jwk" }), alg, status: "active" };
  const signer = { privateKey, publicJwk, performerId: "srv-demo", kid: "key-1" };
  const payloads = Array.from({ length: 1000 }, (_, a) =>
    vitni.buildReceiptPayload({
      signer,
      toolName: "add",
      params: { a },
      result: { content: [a] },
      wallMs: a,
    }),
  );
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

/** The best of interleaved rounds, in microseconds of processor time an item. Each run has to answer true. */
function race(items: number, ...runs: (() => unknown)[]): number[] {
  const best = runs.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++) {
    runs.forEach((run, index) => {
      const start = process.cpuUsage();
      if (!run()) throw new Error("a wrong answer");
      const { user, system } = process.cpuUsage(start);
      best[index] = Math.min(best[index]!, (user + system) / items);
    });
  }
  return best;
}

function row(work: string, [ours = 0, peer = 0]: number[], target?: number): void {
  const show = (micros: number) =>
    micros < 1000 ? `${micros.toFixed(1)} µs` : `${(micros / 1000).toFixed(2)} ms`;
  const wanted = target ? `${target}×${peer / ours < target ? ": **missed**" : ""}` : "";
  console.log(
    `| ${work} | ${show(ours)} | ${show(peer)} | ${(peer / ours).toFixed(2)}× | ${wanted} |`,
  );
}

function verifying(alg: "EdDSA" | "ES256", target: number, bulkTarget?: number): void {
  const { keys, receipts, peerVerify } = fixture(alg);
  const verifier = new vitni.Verifier(keys);
  const questions = receipts.map((signed_receipt) => ({ signed_receipt, keys }));
  const [peer = 0, ...ours] = race(
    receipts.length,
    () => receipts.every(peerVerify),
    () => questions.every((question) => vitni.verify(question).valid),
    () => vitni.verifyBatch({ questions }).results.every(({ valid }) => valid),
    () => receipts.every((signed) => verifier.verify(signed).valid),
    () => verifier.audit(receipts.join("\n")).valid,
  );
  const rows = [
    ["verify", target],
    ["verifyBatch", bulkTarget],
    ["Verifier.verify"],
    ["Verifier.audit"],
  ] as const;
  rows.forEach(([name, wanted], index) => row(`\`${name}\`, ${alg}`, [ours[index]!, peer], wanted));
}

function signing(alg: "EdDSA" | "ES256"): void {
  const { signer, payloads, peerSign } = fixture(alg);
  const ours = () => payloads.every((payload) => vitni.signReceipt(payload, signer));
  row(
    `\`signReceipt\`, ${alg}`,
    race(payloads.length, ours, () => payloads.every(peerSign)),
    1,
  );

  const call = (a: number) => ({
    params: { a, b: 3 },
    result: { content: [{ type: "text", text: `${a + 3}` }] },
  });
  const oursWhole = (_: object, a: number) =>
    vitni.vitniToolResult({ signer, toolName: "add", ...call(a) });
  const peerWhole = (payload: object, a: number) => {
    const { params, result } = call(a);
    const [ts, nonce] = [new Date().toISOString(), `u${randomBytes(16).toString("base64url")}`];
    return peerSign({
      ...payload,
      inputs_hash: peerHash(params),
      outputs_hash: peerHash(result),
      ts,
      nonce,
    });
  };
  const times = race(
    payloads.length,
    () => payloads.every(oursWhole),
    () => payloads.every(peerWhole),
  );
  row(`\`vitniToolResult\`, ${alg}`, times, 1);
}

function hashing(): void {
  const list = (length: number, item: (n: number) => unknown) =>
    Array.from({ length }, (_, n) => item(n + 1));
  const shapes: Record<string, (bytes: number) => object> = {
    text: (bytes) => ({
      content: [
        {
          type: "text",
          text: list(bytes / 50, (n) => `Line ${n} of what a tool said, as it is "quoted".`).join(
            "\n",
          ),
        },
      ],
    }),
    objects: (bytes) => ({
      rows: list(bytes / 66, (n) => ({
        name: `item ${n}`,
        id: n,
        tags: ["a", "b"],
        active: n % 2 === 0,
      })),
    }),
    numbers: (bytes) => ({ values: list(bytes / 19, (n) => 100 * Math.sin(n)) }),
  };
  for (const [size, bytes, repeats] of [
    ["1 kB", 1e3, 1000],
    ["1 MB", 1e6, 1],
  ] as const) {
    for (const [shape, make] of Object.entries(shapes)) {
      const value = make(bytes);
      const [values, expected] = [list(repeats, () => value), peerHash(value)];
      const all = (hash: typeof peerHash) => () =>
        values.every((value) => hash(value) === expected);
      row(`\`hashOf\`, ${size} of ${shape}`, race(repeats, all(vitni.hashOf), all(peerHash)), 1);
    }
  }
}

function startingAndSize(): void {
  const { keys, receipts } = fixture("EdDSA");
  const script = `const start = performance.now();
    const { verify } = await import("vitni-wasm");
    const loaded = performance.now();
    if (!verify(${JSON.stringify({ signed_receipt: receipts[0], keys })}).valid) process.exit(1);
    console.log(JSON.stringify([loaded - start, performance.now() - loaded]));`;
  const run = (): number[] =>
    JSON.parse(String(execFileSync(process.execPath, ["--input-type=module", "-e", script])));
  const runs = Array.from({ length: ROUNDS }, run);
  const best = (index: number) => Math.min(...runs.map((times) => times[index]!)).toFixed(1);
  console.log(`\nStart-up: ${best(0)} ms to import, and ${best(1)} ms for the first \`verify\`.`);

  const wasm = readFileSync(new URL("vitni.wasm", import.meta.resolve("vitni-wasm")));
  const [raw, gzipped] = [wasm, gzipSync(wasm, { level: 9 })].map((bytes) =>
    Math.round(bytes.length / 1000),
  );
  console.log(
    `The wasm file: ${raw} kB, ${gzipped} kB gzipped. Target: 150 kB${gzipped! > 150 ? ": **missed**" : ""}`,
  );
}

console.log(`### The npm package on Node ${process.versions.node}\n`);
console.log("| Work | Ours | Node stack | Ratio | Target |\n|---|--:|--:|--:|---|");
verifying("EdDSA", 2, 2.5);
verifying("ES256", 0.5);
signing("EdDSA");
signing("ES256");
hashing();
startingAndSize();

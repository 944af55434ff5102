// Times the built package beside the Node stack. Arguments name the parts to run; by default, all.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { auditing } from "./audit.ts";
import { transports } from "./mcp.ts";
import { fixture } from "./peer.ts";
import { hashing, signing } from "./signing.ts";
import { ROUNDS, list, row } from "./table.ts";
import { manyKeys, manyP256Keys, unusualReceipts, verifying } from "./verifying.ts";

function starting(): void {
  const { keys, receipts, signer } = fixture("EdDSA", 1);
  const [signed, jwk] = [receipts[0]!, JSON.stringify(signer.publicJwk)];
  const ours = `const { verify } = await import("vitni-wasm");
    const isValid = verify(${JSON.stringify({ signed_receipt: signed, keys })}).valid;`;
  const peer = `const { verify } = await import("node:crypto");
    const { default: canonicalize } = await import("canonicalize");
    const [header, payload, signature] = "${signed}".split(".");
    const text = String(Buffer.from(payload, "base64url"));
    const isValid = canonicalize(JSON.parse(text)) === text && verify(null,
      Buffer.from(header + "." + payload), { key: ${jwk}, format: "jwk" }, Buffer.from(signature, "base64url"));`;
  const run = (work: string): number => {
    const script = `const start = performance.now(); ${work}
      const micros = 1000 * (performance.now() - start);
      isValid ? console.log(micros) : process.exit(1);`;
    return Number(execFileSync(process.execPath, ["--input-type=module", "-e", script]));
  };
  const best = (work: string) => Math.min(...list(ROUNDS, () => run(work)));
  row("Importing, and then one `verify`", [best(ours), best(peer)], 0.38);
}

function printSize(): void {
  const read = (name: string) => readFileSync(new URL(name, import.meta.resolve("vitni-wasm")));
  const kB = (bytes: Uint8Array) => Math.round(bytes.length / 1000);
  const gzipped = (name: string) => kB(gzipSync(read(name), { level: 9 }));
  const [raw, small] = [kB(read("vitni.wasm")), gzipped("vitni.wasm")];
  const missed = small > 330 ? ": **missed**" : "";
  console.log(`\nThe wasm file: ${raw} kB, ${small} kB gzipped. Target: 330 kB${missed}`);
  console.log(`The module for browsers, which holds it: ${gzipped("browser.js")} kB gzipped.`);
  console.log(
    `The same for \`vitni-wasm/verify\`: ${gzipped("verify-only/browser.js")} kB gzipped. Target: 180 kB`,
  );
}

const PARTS: Record<string, (() => unknown)[]> = {
  verify: [() => verifying("EdDSA", 2, 2.5), () => verifying("ES256", 0.9), manyP256Keys],
  sign: [() => signing("EdDSA"), () => signing("ES256")],
  hash: [hashing],
  start: [starting],
  unusual: [unusualReceipts],
  mcp: [transports],
  keys: [manyKeys],
  audit: [auditing],
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
console.log(`\n### The npm package on Node ${process.versions.node}\n`);
console.log("| Work | Ours | Node stack | Ratio | Target |\n|---|--:|--:|--:|---|");
for (const name of names) {
  if (!PARTS[name]) throw new Error(`the parts are ${Object.keys(PARTS).join(", ")}`);
  for (const run of PARTS[name]) await run();
}
printSize();

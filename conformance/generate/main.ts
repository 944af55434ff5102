// Writes conformance/vectors. With --check, writes nothing and fails if the folder is out of date.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import a2a from "./topics/a2a.ts";
import batch from "./topics/batch.ts";
import canonicalJson from "./topics/canonical-json.ts";
import chain from "./topics/chain.ts";
import ed25519 from "./topics/ed25519.ts";
import es256 from "./topics/es256.ts";
import hashes from "./topics/hashes.ts";
import signing from "./topics/signing.ts";
import sse from "./topics/sse.ts";
import stdin from "./topics/stdin.ts";
import verify from "./topics/verify.ts";
import type { Vector } from "./vector.ts";

const FOLDER = new URL("../vectors/", import.meta.url);

/** ASCII only, so that invisible characters show and no editor normalizes them. */
function fileText(vector: Vector): string {
  const escape = (unit: string) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  return JSON.stringify(vector, null, 2).replace(/[\u007f-\uffff]/g, escape) + "\n";
}

function committedText(name: string): string | undefined {
  const file = new URL(name, FOLDER);
  // Git may check the files out with CRLF.
  return existsSync(file) ? readFileSync(file, "utf8").replaceAll("\r\n", "\n") : undefined;
}

const { values: options } = parseArgs({ options: { check: { type: "boolean" } } });

const vectors = [stdin, canonicalJson, hashes, sse, a2a, signing, verify, ed25519, es256, batch, chain].flat();
const files = new Map(vectors.map((vector) => [vector.name.replace("/", "-") + ".json", fileText(vector)]));
assert.equal(files.size, vectors.length, "two vectors have the same name");

const committed = existsSync(FOLDER) ? readdirSync(FOLDER).filter((name) => name.endsWith(".json")) : [];
const leftOver = committed.filter((name) => !files.has(name));

if (options.check) {
  const changed = [...files.keys()].filter((name) => committedText(name) !== files.get(name));
  for (const name of changed) console.error(`missing or out of date: ${name}`);
  for (const name of leftOver) console.error(`not from the generator: ${name}`);
  if (changed.length + leftOver.length > 0) {
    console.error("To update the vectors, run: npx tsx conformance/generate/main.ts");
    process.exit(1);
  }
  console.log(`${files.size} vectors are up to date`);
} else {
  mkdirSync(FOLDER, { recursive: true });
  for (const name of leftOver) rmSync(new URL(name, FOLDER));
  for (const [name, text] of files) writeFileSync(new URL(name, FOLDER), text);
  console.log(`wrote ${files.size} vectors`);
}

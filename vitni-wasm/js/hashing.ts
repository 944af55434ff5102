// Canonical JSON and hashes.

import { partsOnTheWire } from "./a2a-sdk.js";
import { requireBytes, requireObject } from "./arguments.js";
import { holdsRawJson, json } from "./bytes.js";
import { call } from "./core.js";
import { type Failure, orFailure } from "./error.js";
import { host } from "./host.js";
import type { WithParts } from "./types.js";

const decoder = new TextDecoder();

/** The canonical form (RFC 8785) of what `JSON.stringify` would send, as UTF-8. In Node it is a `Buffer`. */
export function jcsBytes(value: unknown): Uint8Array {
  const [bytes, hasRawJson] = [json(value), holdsRawJson(value)];
  const canonical = call((core) => core.canonical(bytes, hasRawJson));
  return host.nativeBytes?.(canonical) ?? canonical;
}

/** The canonical form (RFC 8785) of what `JSON.stringify` would send. */
export function jcsString(value: unknown): string {
  return decoder.decode(jcsBytes(value));
}

/** The hash string for a SHA-256 digest. */
export function encodeHashstring(digest: Uint8Array): string {
  return call((core) => core.hashstring(requireBytes("the digest", digest)));
}

/** The hash string of some bytes. */
export function digestBytes(bytes: Uint8Array): string {
  requireBytes("the argument", bytes);
  return host.sha256 ? encodeHashstring(host.sha256(bytes)) : call((core) => core.digest(bytes));
}

/** The hash string of a value's canonical form. */
export function hashOf(value: unknown): string {
  const [bytes, hasRawJson] = [json(value), holdsRawJson(value)];
  return call((core) => core.hash_of(bytes, hasRawJson, host.sha256 && host));
}

/** A shallow copy of an MCP result, without its `_meta`. */
export function stripMeta<Result extends object>(result: Result): Omit<Result, "_meta"> {
  requireObject("the result", result);
  const { _meta, ...rest } = result as Result & { _meta?: unknown };
  return rest;
}

/** The hash of an MCP result without its `_meta`. */
export function computeOutputsHash(result: object): string {
  return hashOf(stripMeta(result));
}

interface Descriptor {
  parts: Record<string, unknown>[];
}

function describe(artifact: WithParts): Descriptor {
  const bytes = json(partsOnTheWire(artifact));
  return JSON.parse(call((core) => core.describe_parts(bytes)));
}

/** What stands for an A2A artifact or message in its hash. */
export function buildDescriptor(artifact: WithParts): Descriptor | Failure {
  return orFailure(() => describe(artifact));
}

/** The hash of an A2A artifact's or message's parts. */
export function computeArtifactHash(parts: readonly object[]): string {
  return hashOf(describe({ parts }));
}

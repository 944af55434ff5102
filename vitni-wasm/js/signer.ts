// Signing with a plain signer object, as the published TypeScript package does it.

import { requireObject, wellFormed } from "./arguments.js";
import { json } from "./bytes.js";
import { attachReceipt } from "./content.js";
import { host } from "./core.js";
import { Key, type LocalKey } from "./key.js";
import { type Action, generateKey, prepareAction } from "./performer.js";
import type { Jwk, Receipt, Registry, WithParts } from "./types.js";
import { decodeUnverified } from "./unverified.js";

/** The `v` of every new receipt. */
export const VERSION = "vitni/0.2";

export interface Signer extends LocalKey {
  publicJwk: Jwk;
}

export interface ToolCall<Result extends object = object> {
  signer: Signer;
  toolName: string;
  /** The call's arguments. */
  params: unknown;
  result: Result;
  /** RFC 3339. By default, now. */
  ts?: string;
  /** How long the call took. */
  wallMs?: number | string;
}

export interface SkillCall {
  signer: Signer;
  skill: string;
  requestParts: readonly object[];
}

/** A signer with a new Ed25519 key that is saved nowhere. In Node its key is a `KeyObject`. */
export function generateTestSigner(performerId: string, kid: string): Signer {
  const jwk = generateKey(performerId, kid);
  const privateKey = host.keyObjects?.from(jwk) ?? jwk;
  return {
    privateKey,
    publicJwk: new Key({ privateKey, performerId, kid }).publicJwk,
    performerId,
    kid,
  };
}

/** A registry that trusts this signer's key alone. */
export function registryFromSigner(signer: Signer): Registry {
  requireObject("the signer", signer);
  // A private JWK passes for a public one, and a registry gets published.
  const { d: _secret, ...publicJwk } = { d: undefined, ...signer.publicJwk };
  return { [signer.performerId]: { [signer.kid]: publicJwk } };
}

/** Signs a payload's canonical form. The payload is not checked. */
export function signReceipt(payload: object, signer: Signer): string {
  const bytes = json(payload);
  return keyFor(signer).sign((performer) => performer.prepare_payload(bytes));
}

/** The receipt for an MCP tool call, not yet signed. */
export function buildReceiptPayload(call: ToolCall): Receipt {
  const action = toolAction(call);
  const payload = payloadFor(action, call.signer);
  // The core has checked it, but writes `.000Z` as `Z`.
  return call.ts?.endsWith("Z") ? { ...payload, ts: call.ts } : payload;
}

/** Signs a receipt for an MCP tool call, puts it in the result's `_meta`, and returns the result. */
export function vitniToolResult<Result extends object>(
  call: ToolCall<Result>,
): Result & { _meta: Record<string, unknown> } {
  const action = toolAction(call);
  const signed = call.ts
    ? signReceipt(buildReceiptPayload(call), call.signer)
    : keyFor(call.signer).sign(prepareAction(action));
  return attachReceipt("mcp", call.result as Result & { _meta: Record<string, unknown> }, signed);
}

/** The receipt for an A2A artifact, not yet signed. */
export function buildA2AReceiptPayload(
  call: SkillCall & { artifactParts: readonly object[] },
): Receipt {
  return payloadFor(skillAction(call, { parts: call?.artifactParts }), call.signer);
}

/** Signs a receipt for an A2A artifact, puts it in its `metadata`, and returns the artifact. */
export function vitniArtifact<Artifact extends WithParts>(
  artifact: Artifact,
  call: SkillCall,
): Artifact & { metadata: Record<string, unknown> } {
  const prepare = prepareAction(skillAction(call, artifact));
  const signed = keyFor(call.signer).sign(prepare);
  return attachReceipt("a2a", artifact as Artifact & { metadata: Record<string, unknown> }, signed);
}

function toolAction(call: ToolCall): Action {
  requireObject("the argument", call);
  requireObject("result", call.result);
  const { toolName, params, result, ts, wallMs = 0 } = call;
  return {
    method: `mcp:${wellFormed("toolName", toolName)}`,
    // A string would otherwise be taken for JSON text.
    inputs: typeof params === "string" ? JSON.stringify(params) : params,
    outputs: result,
    ts,
    // Timers such as performance.now() give fractions.
    cost: { wallMs: typeof wallMs === "number" ? Math.round(wallMs) : wallMs },
  };
}

function skillAction(call: SkillCall, artifact: WithParts): Action {
  requireObject("the argument", call);
  const method = `a2a:${wellFormed("skill", call.skill)}` as const;
  return { method, inputs: { parts: call.requestParts }, outputs: artifact };
}

function payloadFor(action: Action, signer: Signer): Receipt {
  const message = keyFor(signer).message(prepareAction(action));
  return decodeUnverified(`${message}.`).payload as unknown as Receipt;
}

/** Signers are plain objects that come with each call, so their keys are read once and remembered. */
const known = new WeakMap<object, { key: Key; x?: string }>();

function keyFor(signer: Signer): Key {
  requireObject("the signer", signer);
  const { privateKey, publicJwk, performerId, kid } = signer;
  const last = known.get(privateKey);
  if (
    last &&
    last.key.performerId === performerId &&
    last.key.kid === kid &&
    last.x === publicJwk?.x
  ) {
    return last.key;
  }
  const key = new Key({ privateKey, publicJwk, performerId, kid });
  known.set(privateKey, { key, x: publicJwk?.x });
  return key;
}

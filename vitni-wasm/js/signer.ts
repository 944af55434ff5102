// Signing with a plain signer object, as the published TypeScript package does it.

import { requireObject, wellFormed } from "./arguments.js";
import { json } from "./bytes.js";
import { attachReceipt } from "./content.js";
import { host } from "./host.js";
import { Key, type LocalKey } from "./key.js";
import { type Action, generateKey, prepareAction } from "./performer.js";
import type { Jwk, Receipt, Registry, WithParts } from "./types.js";
import { decodeUnverified } from "./unverified.js";

/** The `v` of every new receipt. */
export const VERSION = "vitni/0.2";

export interface TestSigner extends LocalKey {
  publicJwk: Jwk;
}

export interface McpResultLike {
  _meta?: Record<string, unknown>;
  [name: string]: unknown;
}

/** A part of A2A 0.3. The functions here also take the parts of 1.0. */
export interface A2APartLike {
  kind: string;
  text?: unknown;
  data?: unknown;
  file?: Partial<Record<"bytes" | "uri" | "declared_digest" | "mimeType" | "name", string | null>>;
}

export interface A2AArtifactLike {
  artifactId?: string;
  name?: string;
  parts: A2APartLike[];
  metadata?: Record<string, unknown>;
}

type Payload = Receipt & Record<string, unknown>;

interface SignedCall {
  signer: TestSigner;
  /** RFC 3339. By default, now. */
  ts?: string;
  /** How long the call took. */
  wallMs?: number | string;
}

export interface BuildReceiptOptions<Result extends object = McpResultLike> extends SignedCall {
  toolName: string;
  /** The call's arguments. */
  params: unknown;
  result: Result;
}

interface SkillCall extends SignedCall {
  skill: string;
  requestParts: readonly object[];
}

export interface BuildA2AReceiptOptions extends SkillCall {
  artifactParts: readonly object[];
}

/** A signer with a new Ed25519 key that is saved nowhere. In Node its key is a `KeyObject`. */
export function generateTestSigner(performerId = "srv-mcp-demo", kid = "ed-demo-1"): TestSigner {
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
export function registryFromSigner(signer: TestSigner): Registry {
  requireObject("the signer", signer);
  // A private JWK passes for a public one, and a registry gets published.
  const { d: _secret, ...publicJwk } = { d: undefined, ...signer.publicJwk };
  return { [signer.performerId]: { [signer.kid]: publicJwk } };
}

/** Signs a payload's canonical form. The payload is not checked. */
export function signReceipt(payload: object, signer: TestSigner): string {
  const bytes = json(payload);
  return keyFor(signer).sign((performer) => performer.prepare_payload(bytes));
}

/** The receipt for an MCP tool call, not yet signed. */
export function buildReceiptPayload(call: BuildReceiptOptions<object>): Payload {
  return payloadFor(toolAction(call), call.signer);
}

/** Signs a receipt for an MCP tool call, puts it in the result's `_meta`, and returns the result. */
export function vitniToolResult<Result extends object>(
  call: BuildReceiptOptions<Result>,
): Result & { _meta: Record<string, unknown> } {
  const signed = signAction(toolAction(call), call.signer);
  return attachReceipt("mcp", call.result as Result & { _meta: Record<string, unknown> }, signed);
}

/** The receipt for an A2A artifact, not yet signed. */
export function buildA2AReceiptPayload(call: BuildA2AReceiptOptions): Payload {
  return payloadFor(skillAction(call, { parts: call?.artifactParts }), call.signer);
}

/** Signs a receipt for an A2A artifact, puts it in its `metadata`, and returns the artifact. */
export function vitniArtifact<Artifact extends WithParts>(
  artifact: Artifact,
  call: SkillCall,
): Artifact & { metadata: Record<string, unknown> } {
  const signed = signAction(skillAction(call, artifact), call.signer);
  return attachReceipt("a2a", artifact as Artifact & { metadata: Record<string, unknown> }, signed);
}

function toolAction(call: BuildReceiptOptions<object>): Action {
  requireObject("the argument", call);
  requireObject("result", call.result);
  const { toolName, params, result } = call;
  return {
    method: `mcp:${wellFormed("toolName", toolName)}`,
    // A string would otherwise be taken for JSON text.
    inputs: typeof params === "string" ? JSON.stringify(params) : params,
    outputs: result,
    ...timing(call),
  };
}

function skillAction(call: SkillCall, artifact: WithParts): Action {
  requireObject("the argument", call);
  const method = `a2a:${wellFormed("skill", call.skill)}` as const;
  return { method, inputs: { parts: call.requestParts }, outputs: artifact, ...timing(call) };
}

function timing({ ts, wallMs = 0 }: SignedCall): Pick<Action, "ts" | "cost"> {
  // Timers such as performance.now() give fractions.
  return { ts, cost: { wallMs: typeof wallMs === "number" ? Math.round(wallMs) : wallMs } };
}

function signAction(action: Action, signer: TestSigner): string {
  if (action.ts) return signReceipt(payloadFor(action, signer), signer);
  return keyFor(signer).sign(prepareAction(action));
}

function payloadFor(action: Action, signer: TestSigner): Payload {
  const message = keyFor(signer).message(prepareAction(action));
  const payload = decodeUnverified(`${message}.`).payload as Payload;
  // The core has checked the time, but writes `.000Z` as `Z`.
  return action.ts?.endsWith("Z") ? { ...payload, ts: action.ts } : payload;
}

/** Signers are plain objects that come with each call, so their keys are read once and remembered. */
const known = new WeakMap<object, { key: Key; x?: string }>();

function keyFor(signer: TestSigner): Key {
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

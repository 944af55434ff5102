// The shapes of the protocol's own data.

export type Binding = "mcp" | "a2a" | "local";

/** The binding, a colon, and the tool or skill: `mcp:add`. */
export type Method = `${Binding}:${string}`;

export type Status = "OK" | "PARTIAL" | "FAILED" | "REJECTED";

/** Why an action's status is not `OK`. */
export type Cause =
  | "TIMEOUT"
  | "RATE_LIMITED"
  | "UPSTREAM_ERROR"
  | "INVALID_INPUT"
  | "INTERNAL_ERROR"
  | "DELIVERY_FAIL"
  | "PAYMENT_DECLINED"
  | "PAYMENT_REVERSED"
  | "MANDATE_EXCEEDED"
  | "MANDATE_EXPIRED"
  | "INTENT_MISMATCH";

export type LogPolicy = "best_effort" | "logged_required";

/** Non-negative integers of any size, as decimal strings. */
export interface Amounts {
  tokens: string;
  usd_micros: string;
  wall_ms: string;
}

/** A receipt's payload: what its performer says. */
export interface Receipt {
  v: string;
  binding: Binding;
  method: Method;
  performer_id: string;
  requester_id: string | null;
  action_ref: string | null;
  inputs_hash: string;
  outputs_hash: string;
  cost: Amounts & { rail_ref: string | null };
  status: Status;
  reason: Cause | null;
  parent_receipt_hash: string | null;
  parent_performer_id?: string | null;
  log_policy: LogPolicy;
  ts: string;
  nonce: string;
  ext?: Record<string, unknown>;
}

/** An Ed25519 or P-256 public key. */
export interface Jwk {
  kty?: string;
  crv?: string;
  x?: string;
  y?: string;
  alg?: string;
  status?: string;
  not_before?: string;
  not_after?: string;
  revoked_at?: string;
}

export interface PrivateJwk extends Jwk {
  d: string;
}

/** Trusted public keys: `{performer_id: {kid: JWK}}`. A keyring file holds one. */
export type Registry = Record<string, Record<string, Jwk>>;

/** A `KeyObject` of `node:crypto`, described so that these types need none of Node's. */
export interface KeyObjectLike {
  readonly type: string;
  readonly asymmetricKeyType?: string | undefined;
  equals(other: never): boolean;
}

/** A WebCrypto `CryptoKey`, described so that these types need none of the DOM's. */
export interface CryptoKeyLike {
  readonly type: string;
  readonly extractable: boolean;
  readonly algorithm: { readonly name: string };
}

/** An A2A message or artifact, of version 0.3 or 1.0. */
export interface WithParts {
  parts: readonly object[];
}

/** A transport of the official MCP SDK, version 1 or 2. */
export interface McpTransport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
}

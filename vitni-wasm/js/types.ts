// The shapes of the protocol's own data.

export type {
  Amounts,
  Binding,
  Cause,
  LogPolicy,
  Method,
  Receipt,
  Status,
} from "./generated.js";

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

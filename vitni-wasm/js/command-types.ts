// What the protocol's commands read and print, under the names that other packages give them.

import type { Jwk, Registry, WithParts } from "./types.js";

export interface JcsInput {
  value: unknown;
}

export interface JcsOutput {
  byte_len: number;
  canonical_hex: string;
}

export interface HashstringInput {
  /** Only `sha2-256` is supported. */
  algo: string;
  digest_hex: string;
}

export interface HashstringOutput {
  hashstr: string;
}

export interface DigestInput {
  bytes_b64: string;
}

export type DigestOutput = HashstringOutput;

export interface ReceiptIdInput {
  receipt: object;
}

export interface ReceiptIdOutput {
  canonical_hex: string;
  receipt_id: string;
}

/** The three amounts have to be decimal strings. */
export type CostBlock = Partial<Record<"tokens" | "usd_micros" | "wall_ms" | "rail_ref", unknown>>;

export interface CostInput {
  cost: CostBlock;
}

export interface CostOutput {
  canonical_hex: string;
}

export interface SseInput {
  raw_b64: string;
  /** `sse` or `sse-jsonrpc`. */
  mode: string;
}

export interface SseOutput {
  decoded_hex: string;
  outputs_hash: string;
}

export interface A2AArtifactHashInput {
  artifact: WithParts;
}

export interface A2AArtifactHashOutput {
  descriptor_hex: string;
  outputs_hash: string;
}

export type RegistryJwk = Jwk;

export interface Policy {
  expected_binding?: string | null;
  expected_method?: string | null;
}

export interface VerifyInput {
  signed_receipt?: string | null;
  keys?: Registry | null;
  policy?: Policy | null;
}

export interface VerifyOutput {
  valid: boolean;
  reason: string;
}

export interface VerifyChainInput extends Omit<VerifyInput, "signed_receipt"> {
  /** Leaf first. */
  receipts?: readonly string[] | null;
}

export interface VerifyChainOutput extends VerifyOutput {
  chain_len: number;
}

export interface SignInput {
  receipt: object;
  kid: string;
  /** An Ed25519 seed. */
  private_key_b64: string;
}

export interface SignOutput {
  signed_receipt: string;
}

export interface KeygenOutput {
  jwk: Jwk;
  private_key_b64: string;
}

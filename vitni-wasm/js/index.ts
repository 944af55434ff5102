// All that the package exports. Each runtime's entry point adds how to load the wasm file.

export * from "./a2a.js";
export { type AuditOptions, type ReceiptFile, Verifier } from "./audit.js";
export type * from "./command-types.js";
export {
  a2aArtifactHash,
  costCanon,
  digest,
  hashstring,
  jcs,
  keygen,
  receiptId,
  signCommand,
  sseOutputsHash,
  verify,
  verifyBatch,
  verifyChain,
} from "./commands.js";
export { RECEIPT_META_KEY, attachReceipt } from "./content.js";
export {
  type ErrorCode,
  type Failure,
  RejectedError,
  UnrecordedError,
  VitniError,
} from "./error.js";
export * from "./hashing.js";
export type { KeyOptions, LocalKey, RemoteKey, WebCryptoKey } from "./key.js";
export * from "./mcp.js";
export {
  type Action,
  type Amount,
  type KeyFile,
  type Parent,
  Performer,
  generateKey,
} from "./performer.js";
export * from "./signer.js";
export { signReceipt as sign } from "./signer.js";
export type * from "./types.js";
export * from "./unverified.js";
export type * from "./verdict.js";
export { type VerifierOptions, assertValid } from "./verifier.js";

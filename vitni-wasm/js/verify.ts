// All that `vitni-wasm/verify` exports. The build puts this module in the place of index.ts.

export { type ErrorCode, RejectedError, VitniError } from "./error.js";
export type { Jwk, Method, Receipt, Registry, Status } from "./types.js";
export type { ChainVerdict, Expect, Rejection, Verdict, Verified } from "./verdict.js";
export { Verifier, type VerifierOptions, assertValid } from "./verifier.js";

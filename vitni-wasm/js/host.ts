// What differs between runtimes. Each entry point supplies a host.

import type { KeyObjectLike, PrivateJwk } from "./types.js";

export interface Host {
  wasm(): BufferSource | WebAssembly.Module;
  /** The runtime's own SHA-256, if it has a synchronous one. The next call may overwrite the digest. */
  sha256?(bytes: Uint8Array): Uint8Array;
  /** The runtime's own ES256 check, if it has a synchronous one. `point` is `x` and then `y`. */
  verifyP256?(point: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean;
  /** The same bytes, in the class that the runtime's programs expect. */
  nativeBytes?(bytes: Uint8Array): Uint8Array;
  keyObjects?: {
    from(jwk: PrivateJwk): KeyObjectLike;
    publicJwk(key: KeyObjectLike): object;
    /** The signature as a JWS has it. */
    sign(message: string, key: KeyObjectLike): string;
  };
}

export let host: Host;

export function setHost(chosen: Host): void {
  host = chosen;
}

/** The wasm imports this function, and calls it only if the host has its own check. */
export function verifyP256(point: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  return host.verifyP256!(point, message, signature);
}

// Loads the Rust core on first use, and turns what it throws into errors.

import { fromRust } from "./error.js";
import * as glue from "./glue/vitni.js";
import type { KeyObjectLike, PrivateJwk } from "./types.js";

export type Core = typeof glue;

/** What differs between runtimes. Each entry point supplies one. */
export interface Host {
  wasm(): BufferSource | WebAssembly.Module;
  /** The runtime's own SHA-256, if it has a synchronous one. */
  sha256?(bytes: Uint8Array): Uint8Array;
  keyObjects?: {
    from(jwk: PrivateJwk): KeyObjectLike;
    publicJwk(key: KeyObjectLike): object;
    /** The signature as a JWS has it. */
    sign(message: string, key: KeyObjectLike): string;
  };
}

export let host: Host;
let isLoaded = false;

export function setHost(chosen: Host): void {
  host = chosen;
}

export function call<T>(use: (core: Core) => T): T {
  if (!isLoaded) {
    glue.initSync({ module: host.wasm() });
    isLoaded = true;
  }
  try {
    return use(glue);
  } catch (thrown) {
    throw fromRust(thrown);
  }
}

interface Handle {
  free(): void;
}

/** Lends out an object that lives in wasm memory, and frees it afterwards. */
export function using<H extends Handle, T>(handle: H, use: (handle: H) => T): T {
  try {
    return use(handle);
  } finally {
    handle.free();
  }
}

/** How many verifiers and performers stay in wasm memory, ready to use. */
const RESIDENT = 64;
const resident = new Map<object, Handle>();

/**
 * Gives a function that returns the wasm half of a long-lived object, and makes it again if it was
 * evicted. Finalizers would not do: they never run during a synchronous loop.
 *
 * Ask for the handle at each use, and run none of the caller's code while holding it.
 */
export function cached<H extends Handle>(make: (core: Core) => H): () => H {
  const get = (): H => {
    let handle = resident.get(get) as H | undefined;
    if (handle) return handle;
    handle = call(make);
    for (const [oldest, evicted] of resident) {
      if (resident.size < RESIDENT) break;
      resident.delete(oldest);
      evicted.free();
    }
    resident.set(get, handle);
    return handle;
  };
  return get;
}

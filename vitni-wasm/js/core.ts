// Loads the Rust core on first use, and turns what it throws into errors.

import { VitniError, fromRust } from "./error.js";
import * as glue from "./glue/vitni.js";
import { host } from "./host.js";

export type Core = typeof glue;

let isLoaded = false;
let restarts = 0;

/** A new instance of the core has to be told what the runtime does for it. */
function introduceHost(): void {
  if (host.verifyP256) glue.delegate_p256();
}

/** Every use of the core goes through here. Run none of the caller's code inside. */
export function call<T>(use: (core: Core) => T): T {
  if (!isLoaded) {
    glue.initSync({ module: host.wasm() });
    introduceHost();
    isLoaded = true;
  }
  try {
    return use(glue);
  } catch (cause) {
    if (typeof cause === "string") throw fromRust(cause);
    if (!(cause instanceof WebAssembly.RuntimeError || cause instanceof RangeError)) throw cause;
    // The core stopped halfway, perhaps with a lock held, so nothing in it can be used again.
    restarts++;
    resident.clear();
    glue.__wbg_reset_state();
    introduceHost();
    const detail = "the job needs more memory than WebAssembly can get; give it less at a time";
    throw new VitniError("too_large", detail, { cause });
  }
}

interface Handle {
  free(): void;
}

/** An object in wasm memory. It is lost if the core has to start afresh. */
export class Held<H extends Handle> {
  readonly #handle: H;
  readonly #restarts = restarts;

  constructor(handle: H) {
    this.#handle = handle;
  }

  get isLost(): boolean {
    return this.#restarts !== restarts;
  }

  use<T>(use: (handle: H) => T): T {
    if (this.isLost) throw new VitniError("too_large", "this was lost when memory ran out");
    return call(() => use(this.#handle));
  }

  free(): void {
    if (!this.isLost) this.#handle.free();
  }
}

export function hold<H extends Handle>(make: (core: Core) => H): Held<H> {
  return new Held(call(make));
}

/** Lends out a new object, and frees it afterwards. */
export function using<H extends Handle, T>(make: (core: Core) => H, use: (held: Held<H>) => T): T {
  const held = hold(make);
  try {
    return use(held);
  } finally {
    held.free();
  }
}

/** How many verifiers and performers stay in wasm memory, ready to use. */
const RESIDENT = 64;
/** The one that has gone longest unused comes first. */
const resident = new Map<object, Handle>();
let newest: object | undefined;

/**
 * Gives a function that returns the wasm half of a long-lived object, and makes it again if it was
 * evicted. Finalizers would not do: they never run during a synchronous loop.
 *
 * Ask for the handle at each use, inside {@link call}.
 */
export function cached<H extends Handle>(make: (core: Core) => H): () => H {
  const get = (): H => {
    const handle = (resident.get(get) as H | undefined) ?? call(make);
    if (newest !== get) resident.delete((newest = get));
    resident.set(get, handle);
    if (resident.size > RESIDENT) {
      const [oldest, evicted] = resident.entries().next().value!;
      resident.delete(oldest);
      evicted.free();
    }
    return handle;
  };
  return get;
}

// The entry point for browsers, bundlers and any runtime that is not named.
//
// The wasm is inside a module, so that it needs no fetch, no plug-in and no top-level await. It is
// compressed beforehand, because a server's gzip does a sixth worse on any text form of raw wasm.

import { inflateSync } from "fflate";

import deflated from "./glue/vitni-deflated.js";
import { setHost } from "./host.js";

export * from "./index.js";

setHost({
  wasm() {
    const text = atob(deflated);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = text.charCodeAt(at);
    return inflateSync(bytes) as Uint8Array<ArrayBuffer>;
  },
});

// The entry point for browsers, bundlers and any runtime that is not named.
//
// The wasm file is inside a module, so that it needs no fetch, no plug-in and no top-level await.

import { setHost } from "./core.js";
import base64 from "./glue/base64.js";

export * from "./index.js";

setHost({
  wasm() {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  },
});

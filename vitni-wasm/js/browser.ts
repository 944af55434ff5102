// The entry point for browsers, bundlers and any runtime that is not named.
//
// The wasm file is inside a module, so that it needs no fetch, no plug-in and no top-level await.
// It is in hex, which compresses a sixth better than base64 does.

import { setHost } from "./core.js";
import hex from "./glue/hex.js";

export * from "./index.js";

function digit(at: number): number {
  const code = hex.charCodeAt(at);
  return (code & 15) + 9 * (code >> 6);
}

setHost({
  wasm() {
    const bytes = new Uint8Array(hex.length / 2);
    for (let at = 0; at < bytes.length; at++) bytes[at] = 16 * digit(2 * at) + digit(2 * at + 1);
    return bytes;
  },
});

// The entry point for Cloudflare Workers, which run only wasm that was imported as a module.

import { setHost } from "./host.js";
import module from "./vitni.wasm";

export * from "./index.js";

setHost({ wasm: () => module });

// The entry point for Node.
//
// The wasm is inside the module, since a bundler would leave a separate file behind.

import base64 from "./glue/vitni-base64.js";
import { setHost } from "./host.js";
import { nodeCrypto } from "./node-crypto.js";

export * from "./index.js";

setHost({ ...nodeCrypto, wasm: () => Buffer.from(base64, "base64") });

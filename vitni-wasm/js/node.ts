// The entry point for Node.

import {
  type JsonWebKey,
  type KeyObject,
  createPrivateKey,
  createPublicKey,
  hash,
  sign,
} from "node:crypto";
import { readFileSync } from "node:fs";

import { setHost } from "./core.js";
import { VitniError } from "./error.js";

export * from "./index.js";

const digest = Buffer.alloc(32);

setHost({
  wasm: () => readFileSync(new URL("./vitni.wasm", import.meta.url)),
  sha256(bytes) {
    // A new buffer for the digest would cost half as much as hashing a kilobyte does.
    digest.write(hash("sha256", bytes, "binary"), "binary");
    return digest;
  },
  keyObjects: {
    from: (jwk) => createPrivateKey({ key: jwk as JsonWebKey, format: "jwk" }),
    publicJwk(key) {
      const { asymmetricKeyType, asymmetricKeyDetails } = key as KeyObject;
      if (asymmetricKeyType !== "ed25519" && asymmetricKeyDetails?.namedCurve !== "prime256v1") {
        throw new VitniError("invalid_key", "the key is neither Ed25519 nor P-256");
      }
      return createPublicKey(key as KeyObject).export({ format: "jwk" });
    },
    sign(message, key) {
      const prehash = key.asymmetricKeyType === "ec" ? "sha256" : null;
      const options = { key: key as KeyObject, dsaEncoding: "ieee-p1363" } as const;
      return sign(prehash, Buffer.from(message, "latin1"), options).toString("base64url");
    },
  },
});

// What Node does faster than the wasm: hashing, signing, and the P-256 equation.

import {
  type JsonWebKey,
  type KeyObject,
  createPrivateKey,
  createPublicKey,
  hash,
  sign,
  verify,
} from "node:crypto";

import { VitniError } from "./error.js";
import type { Host } from "./host.js";

const digest = Buffer.alloc(32);

/** How many imported P-256 keys are kept. Importing a key costs more than checking a signature. */
const MAX_IMPORTED_KEYS = 16_384;
/** By their coordinates. The key that was imported first comes first. */
const importedKeys = new Map<string, KeyObject>();

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function p256Key(point: Buffer): KeyObject {
  const name = point.toString("latin1");
  let key = importedKeys.get(name);
  if (key) return key;
  const [x, y] = [point.toString("base64url", 0, 32), point.toString("base64url", 32)];
  key = createPublicKey({ key: { kty: "EC", crv: "P-256", x, y }, format: "jwk" });
  if (importedKeys.size === MAX_IMPORTED_KEYS)
    importedKeys.delete(importedKeys.keys().next().value!);
  importedKeys.set(name, key);
  return key;
}

export const nodeCrypto: Omit<Host, "wasm"> = {
  nativeBytes: asBuffer,
  verifyP256(point, message, signature) {
    const key = p256Key(asBuffer(point));
    return verify("sha256", message, { key, dsaEncoding: "ieee-p1363" }, signature);
  },
  sha256(bytes) {
    // A new buffer for the digest would cost half as much as hashing a kilobyte does.
    digest.write(hash("sha256", bytes, "binary"), "binary");
    return digest;
  },
  keyObjects: {
    from: (jwk) => createPrivateKey({ key: jwk as JsonWebKey, format: "jwk" }),
    publicJwk(key) {
      // Node 20 can deadlock if it collects garbage while it describes a key that it has just
      // generated. Exporting DER is safe, and so is describing the copy.
      const der = { type: "spki", format: "der" } as const;
      const copy = createPublicKey({ ...der, key: createPublicKey(key as KeyObject).export(der) });
      const { asymmetricKeyType, asymmetricKeyDetails } = copy;
      if (asymmetricKeyType !== "ed25519" && asymmetricKeyDetails?.namedCurve !== "prime256v1") {
        throw new VitniError("invalid_key", "the key is neither Ed25519 nor P-256");
      }
      return copy.export({ format: "jwk" });
    },
    sign(message, key) {
      const prehash = key.asymmetricKeyType === "ec" ? "sha256" : null;
      const options = { key: key as KeyObject, dsaEncoding: "ieee-p1363" } as const;
      return sign(prehash, Buffer.from(message, "latin1"), options).toString("base64url");
    },
  },
};

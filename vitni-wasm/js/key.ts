// The kinds of private key that can sign a receipt.

import { isBytes, requireObject } from "./arguments.js";
import { json } from "./bytes.js";
import { cached, call, hold, using } from "./core.js";
import { VitniError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import { host } from "./host.js";
import type { CryptoKeyLike, Jwk, KeyObjectLike, PrivateJwk } from "./types.js";

interface Named {
  /** The `performer_id` of its receipts. */
  performerId: string;
  /** The id of the key. Verifiers look the key up by both. */
  kid: string;
}

/** A private key that signs at once: a Node `KeyObject`, or a JWK. */
export interface LocalKey extends Named {
  privateKey: KeyObjectLike | PrivateJwk;
  /** If it is given, it has to be the private key's own. */
  publicJwk?: Jwk;
}

/** A WebCrypto key, which need not be extractable. */
export interface WebCryptoKey extends Named {
  privateKey: CryptoKeyLike;
  publicJwk: Jwk;
}

/** A key that is held elsewhere, such as in a KMS. */
export interface RemoteKey extends Named {
  publicJwk: Jwk;
  /** Signs the whole message: with pure Ed25519, or with ECDSA over its SHA-256. */
  sign(message: Uint8Array): Promise<Uint8Array | ArrayBuffer>;
  /** `raw` is 64 bytes, and the default. Most key services return ECDSA signatures as `der`. */
  signatureFormat?: "raw" | "der";
}

export type KeyOptions = LocalKey | WebCryptoKey | RemoteKey;

/** @internal Makes the receipt to sign, given the wasm half of its performer. */
export type Prepare = (performer: glue.Performer) => glue.Unsigned;

/** @internal One of the kinds above, ready to use. */
export class Key {
  readonly performerId: string;
  readonly kid: string;
  readonly publicJwk: Jwk;
  /** The wasm half. */
  readonly handle: () => glue.Performer;
  readonly #keyObject?: KeyObjectLike;
  readonly #remote?: RemoteKey;

  constructor(options: KeyOptions) {
    requireObject("the signer", options);
    let jwk: object | undefined;
    if ("sign" in options) {
      this.#remote = options;
    } else if (isCryptoKey(options.privateKey)) {
      this.#remote = { ...(options as WebCryptoKey), sign: subtleSigner(options.privateKey) };
    } else if (isKeyObject(options.privateKey)) {
      this.#keyObject = options.privateKey;
      jwk = keyObjects().publicJwk(options.privateKey);
    } else if (typeof options.privateKey?.d === "string") {
      jwk = options.privateKey;
    } else {
      const kinds = "a private KeyObject, a private CryptoKey or a JWK with d";
      throw new VitniError("invalid_key", `privateKey is not ${kinds}`);
    }
    jwk ??= options.publicJwk;
    if (!jwk) throw new VitniError("invalid_key", "this kind of signer needs a publicJwk");

    // Copied out of the shared buffer, which would otherwise live as long as the key.
    const file = json({ ...jwk, performer_id: options.performerId, kid: options.kid }).slice();
    this.handle = cached((core) => new core.Performer(file));
    [this.performerId, this.kid, this.publicJwk] = JSON.parse(call(() => this.handle().identity()));
    // The core has now checked the JWK, and the runtime signs faster than wasm does.
    if ("d" in jwk && !this.#remote) this.#keyObject = host.keyObjects?.from(jwk as PrivateJwk);
    const given = options.publicJwk ?? this.publicJwk;
    if (given.x !== this.publicJwk.x || given.y !== this.publicJwk.y) {
      throw new VitniError("invalid_key", "publicJwk is not the public half of privateKey");
    }
  }

  /** The text that would be signed. */
  message(prepare: Prepare): string {
    return using(
      () => prepare(this.handle()),
      (held) => held.use((unsigned) => unsigned.message()),
    );
  }

  sign(prepare: Prepare): string {
    if (this.#remote) throw new VitniError("async_signer", "this key signs only with signAsync");
    if (this.#keyObject) {
      const message = this.message(prepare);
      return `${message}.${keyObjects().sign(message, this.#keyObject)}`;
    }
    return call(() => this.handle().complete(prepare(this.handle())));
  }

  async signAsync(prepare: Prepare): Promise<string> {
    const remote = this.#remote;
    if (!remote) return this.sign(prepare);
    const held = hold(() => prepare(this.handle()));
    let signature: Uint8Array;
    try {
      const message = held.use((unsigned) => unsigned.message());
      const returned = await remote.sign(new TextEncoder().encode(message));
      signature = isBytes(returned) ? returned : new Uint8Array(returned);
    } catch (error) {
      held.free();
      throw error;
    }
    const isDer = remote.signatureFormat === "der";
    return held.use((unsigned) => unsigned.finish(signature, isDer));
  }
}

function keyObjects(): NonNullable<typeof host.keyObjects> {
  if (host.keyObjects) return host.keyObjects;
  throw new VitniError("invalid_key", "a KeyObject signs only in Node; export it as a JWK");
}

function isKeyObject(key: unknown): key is KeyObjectLike {
  const { type, equals } = (key ?? {}) as Partial<KeyObjectLike>;
  return type === "private" && typeof equals === "function";
}

function isCryptoKey(key: unknown): key is CryptoKeyLike {
  const { type, algorithm } = (key ?? {}) as Partial<CryptoKeyLike>;
  return type === "private" && algorithm !== undefined;
}

function subtleSigner(key: CryptoKeyLike): RemoteKey["sign"] {
  const algorithm = { name: key.algorithm.name, hash: "SHA-256" };
  return (message) => crypto.subtle.sign(algorithm, key as CryptoKey, message as BufferSource);
}

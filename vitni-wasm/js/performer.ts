// Signs receipts.

import { invalid, requireOptions } from "./arguments.js";
import { json, savedText, wholeFile } from "./bytes.js";
import { splitContent } from "./content.js";
import { call } from "./core.js";
import { Key, type KeyOptions, type Prepare } from "./key.js";
import { randomKey, randomNonce } from "./random.js";
import type { Cause, Jwk, LogPolicy, Method, PrivateJwk, Registry, Status } from "./types.js";

/** A non-negative integer. */
export type Amount = number | bigint | string;

/** A signed receipt, or its id and performer. A valid verdict has both. */
export type Parent = string | { receipt_id: string; performer_id: string };

/** Something that a performer did. Only hashes of its inputs and outputs go into the receipt. */
export interface Action {
  method: Method;
  /** A value; or a string or `Uint8Array` holding the bytes as they were read or sent. */
  inputs: unknown;
  /** The same. Only a started action has none. */
  outputs?: unknown;
  cost?: { tokens?: Amount; usdMicros?: Amount; wallMs?: Amount; railRef?: string };
  /** By default `OK`, or `FAILED` for an MCP result with `isError`. */
  status?: Status;
  /** Needed with any status but `OK`. */
  reason?: Cause;
  requesterId?: string;
  /** The request's authorization token. Only its hash is recorded. */
  token?: string;
  /** The receipt for the action that caused this one. */
  parent?: Parent;
  logPolicy?: LogPolicy;
  /** Extensions, named in a namespace of your own: `{"com.example/model": "m1"}`. */
  ext?: Record<string, unknown>;
  /** The action has begun and will delegate. Name this receipt as the parent of each call. */
  started?: boolean;
  /** The started receipt whose outcome this is. */
  finishes?: Parent;
  /** With `finishes`: the receipts that came back from delegated calls, or their ids. */
  children?: readonly string[];
  /** The id of an earlier receipt that this one withdraws. */
  corrects?: string;
  /** RFC 3339. By default, now. */
  ts?: string;
}

/** What a private key file holds. */
export interface KeyFile extends PrivateJwk {
  performer_id: string;
  kid: string;
}

/** A new private key. Save it with `JSON.stringify` where only its owner can read it. */
export function generateKey(
  performerId: string,
  kid: string,
  alg: "EdDSA" | "ES256" = "EdDSA",
): KeyFile {
  const request = json({ performer_id: performerId, kid, alg });
  return JSON.parse(call((core) => core.generate_key(request, randomKey())));
}

const keys = new WeakMap<Performer, Key>();

/** Whoever carries out actions and signs receipts for them. */
export class Performer {
  readonly performerId: string;
  readonly kid: string;
  readonly publicJwk: Jwk;

  constructor(options: KeyOptions) {
    const key = new Key(options);
    keys.set(this, key);
    ({ performerId: this.performerId, kid: this.kid, publicJwk: this.publicJwk } = key);
  }

  /** Reads a key file, as `vitni-verify key new` or {@link generateKey} makes one. */
  static fromKeyFile(file: KeyFile | string | Uint8Array): Performer {
    const isText = typeof file === "string" || ArrayBuffer.isView(file);
    const bytes = isText ? savedText("the key file", wholeFile("the key file", file)) : json(file);
    // The core reads it first, because its errors never quote the file and JSON.parse's do.
    call((core) => new core.Performer(bytes).free());
    const privateKey: KeyFile = JSON.parse(new TextDecoder().decode(bytes));
    return new Performer({ performerId: privateKey.performer_id, kid: privateKey.kid, privateKey });
  }

  /** A keyring that trusts this performer's key alone. */
  keyring(): Registry {
    return { [this.performerId]: { [this.kid]: { ...this.publicJwk } } };
  }

  /** Signs a receipt. A WebCrypto or remote key needs {@link signAsync}. */
  sign(action: Action): string {
    return keyOf(this).sign(prepareAction(action));
  }

  /** Signs a receipt with any kind of key. A signature from outside is verified before it is used. */
  async signAsync(action: Action): Promise<string> {
    return keyOf(this).signAsync(prepareAction(action));
  }
}

/** @internal */
export function keyOf(performer: Performer): Key {
  const key = keys.get(performer);
  if (!key) throw invalid("expected a Performer");
  return key;
}

/** @internal */
export function prepareAction(action: Action): Prepare {
  requireOptions("the action", action);
  const content = splitContent(action.cost ? withExactCost(action, action.cost) : action);
  return (performer) => performer.prepare(...content, Date.now(), randomNonce());
}

/** JSON has no BigInt, and a number past 2^53 has already lost digits. */
function withExactCost(action: Action, cost: object): Action {
  requireOptions("cost", cost);
  const exact = Object.entries(cost).map(([name, amount]: [string, unknown]) => {
    if (typeof amount === "number" && !Number.isSafeInteger(amount)) {
      const remedy = "round it, or give a larger one as a BigInt";
      throw invalid(`cost.${name} is not an integer below 2^53; ${remedy}`);
    }
    return [name, typeof amount === "bigint" ? String(amount) : amount];
  });
  return { ...action, cost: Object.fromEntries(exact) };
}

// Keeps a large registry from being sent to the core whole with each question.

import { isPlain } from "./arguments.js";
import { bounded, hasToJson } from "./bytes.js";
import { call } from "./core.js";

/** Up to this many keys cost less to send than to choose among. */
const FEW_KEYS = 4;

type Members = Record<string, unknown>;

/** Large registries in which the core has found nothing of the wrong type. */
const wellTyped = new WeakSet<object>();

/**
 * The question, with only those of its keys that the receipts name. They are read afresh each time,
 * so a key that is revoked or removed counts as such at once.
 */
export function withNamedKeys(
  question: unknown,
  receipts: unknown,
  isWellTyped: (keys: object) => boolean,
): unknown {
  if (!isData(question) || !isData(question["keys"]) || !Array.isArray(receipts)) return question;
  const all = question["keys"];
  if (!wellTyped.has(all)) {
    if (hasFewKeys(all) || !isWellTyped(all)) return question;
    wellTyped.add(all);
  }
  const keys: Members = Object.create(null);
  for (const [performerId, kid] of receipts.flatMap(keyNamedBy)) {
    const owned = member(all, performerId);
    keys[performerId] = isData(owned)
      ? { ...(keys[performerId] as Members), [kid]: member(owned, kid) }
      : owned;
  }
  return { ...question, keys };
}

function isData(value: unknown): value is Members {
  return isPlain(value) && !hasToJson(value);
}

/** As JSON would have it. */
function member(object: Members, name: string): unknown {
  return Object.prototype.propertyIsEnumerable.call(object, name) ? object[name] : undefined;
}

function hasFewKeys(registry: Members): boolean {
  let count = 0;
  for (const performerId in registry) {
    count += Object.keys(registry[performerId] ?? {}).length || 1;
    if (count > FEW_KEYS) return false;
  }
  return true;
}

/** For a receipt that cannot be read, the command will say what is wrong before it looks for a key. */
function keyNamedBy(signed: unknown): [performerId: string, kid: string][] {
  if (typeof signed !== "string") return [];
  return JSON.parse(call((core) => core.key_named_by(bounded("the signed receipt", signed))));
}

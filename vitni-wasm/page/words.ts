// How the page puts things to people.

import { PLAIN_WORDS } from "./generated.js";
import type { Hint, Remark } from "./model.js";

/** Innocent causes of a finding, and how to rule each out. */
export const HINTS: Record<Hint, string> = {
  other_key:
    "Check the keyring first. No receipt here verifies with the key in question, and another keyring can have other keys under the same names. If the key is the performer’s own, the receipt was changed.",
  unchecked_proof:
    "Trust the log first. A rejected receipt came with a proof that was not checked, and the proof may show that the receipt was logged in time.",
};

/** Words for a reason, a note, a check or a caveat. */
export function explain(code: string): { title: string; meaning: string } {
  const spaced = code.replace(/^\w+/, (word) => word.replaceAll("_", " "));
  return PLAIN_WORDS.get(code) ?? { title: spaced, meaning: "" };
}

/** A remark's heading, which accuses nobody while an innocent cause is open. */
export function headline({ reason, hint }: Remark): string {
  const doubts = { other_key: ", or the wrong keyring", unchecked_proof: ", proof not checked" };
  return explain(reason).title + (hint ? doubts[hint] : "");
}

export function grouped(integer: string | number): string {
  const digits = String(integer);
  // A receipt may claim a million digits, which would take minutes to format.
  if (digits.length > 60) return `${digits.slice(0, 12)}… (${digits.length} digits)`;
  return BigInt(digits).toLocaleString("en-US");
}

export function count(amount: number | string, noun: string): string {
  return `${grouped(amount)} ${noun}${String(amount) === "1" ? "" : "s"}`;
}

/** Exact, whatever the size: `1500` is `$0.0015`. */
export function dollars(micros: string): string {
  const digits = micros.padStart(7, "0");
  return `$${grouped(digits.slice(0, -6))}.${digits.slice(-6).replace(/0{1,4}$/, "")}`;
}

/** The date and the time of day in UTC. */
export function dateAndTime(unixMs: number): [string, string] {
  const [date = "", time = ""] = new Date(unixMs).toISOString().slice(0, -1).split("T");
  return [date, time];
}

// How the page puts things to people.

import { PLAIN_WORDS } from "./generated.js";

/** Words for a reason, a note, a check or a caveat. */
export function explain(code: string): { title: string; meaning: string } {
  const spaced = code.replace(/^\w+/, (word) => word.replaceAll("_", " "));
  return PLAIN_WORDS.get(code) ?? { title: spaced, meaning: "" };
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

// How the page puts things to people.

const REASONS: Record<string, [title: string, meaning: string]> = {
  malformed: [
    "Damaged, or not a receipt",
    "This cannot be read as a signed receipt. It may have been cut short when it was copied.",
  ],
  header_key_material: [
    "Brings its own key",
    "The receipt offers a key to check it with. Anyone could supply one, so only your keyring counts.",
  ],
  unknown_key: [
    "Unknown key",
    "Your keyring has no such key for this performer. If you trust the performer, get its key from it directly.",
  ],
  revoked_key: [
    "Revoked key",
    "Your keyring says that the key which signed this must no longer be trusted.",
  ],
  alg_not_allowed: [
    "Wrong algorithm",
    "The receipt names another algorithm than the key in your keyring is for.",
  ],
  bad_signature: [
    "Bad signature",
    "The receipt was changed after it was signed, or was not signed by the key that it names.",
  ],
  non_canonical_payload: [
    "Not in canonical form",
    "It is signed, but written in a way that two readers could understand differently.",
  ],
  context_mismatch: [
    "For another kind of call",
    "The receipt is for another binding or method than the content that it came with.",
  ],
  too_large: ["Too large", "A receipt may be 1 MiB at most, and the document around it 256 MiB."],
  unsupported_header: [
    "Unsupported header",
    "The receipt demands an extension that this verifier does not know.",
  ],
  weak_key: ["Weak key", "Anyone can sign for this key, so its signatures show nothing."],
  invalid_receipt: [
    "Not a proper receipt",
    "It is signed, but a field is missing or has the wrong form.",
  ],
  key_out_of_window: [
    "Key not valid at that time",
    "The receipt is dated outside the period that your keyring gives its key.",
  ],
  inputs_mismatch: ["The input differs", "This is not the input that the performer signed for."],
  outputs_mismatch: [
    "The result differs",
    "The receipt is genuine, but this is not the result that the performer signed for.",
  ],
  missing_receipt: [
    "No receipt",
    "This result should carry a receipt and has none, so nobody vouches for it.",
  ],
  ambiguous_content: [
    "Ambiguous content",
    "The content repeats a name or holds a very long integer, so readers could disagree on what was signed.",
  ],
  proof_required: [
    "No log proof",
    "This receipt counts only with proof that a log which you trust holds it.",
  ],
  bad_proof: [
    "Bad log proof",
    "The proof does not show that a log which you trust holds this receipt.",
  ],
  missing_parent: [
    "Parent is missing",
    "The receipt for the action that caused this one is not here, or was changed.",
  ],
  parent_identity_mismatch: [
    "Parent by another performer",
    "The parent was signed by someone else than this receipt says.",
  ],
  missing_child: [
    "A call is missing",
    "This receipt lists a call that was made for it, and that call’s receipt is not here, or was changed.",
  ],
  child_before_parent: ["Dated before its parent", "The two performers’ clocks may differ."],
  unfinished: ["Never finished", "The action started, and no receipt here records its end."],
  corrected: [
    "Withdrawn",
    "Its performer withdrew it with a later receipt. Its cost still counts.",
  ],
  correction_ignored: [
    "Correction ignored",
    "It withdraws a receipt that is absent, or is another performer’s.",
  ],
  child_elsewhere: [
    "Listed call is elsewhere",
    "It lists a call that is here, but not beneath this action.",
  ],
};

const PHRASES: Record<string, string> = {
  signature: "Signed by a key in your keyring, and unchanged",
  schema: "Every field is well formed",
  key_window: "Dated within its key’s period of validity",
  log: "A log that you trust holds it",
  witnesses: "Enough witnesses co-signed the log",
  inputs: "The input is the one signed for",
  outputs: "The result that came with it is the one signed for",
  performer_not_compared:
    "Any performer in your keyring would pass: see that this is the one you meant",
  inputs_not_compared: "The input was not compared",
  outputs_not_compared: "The result was not compared",
  meta_not_covered: "The result’s _meta is not covered",
  only_parts_covered: "Only the artifact’s parts are covered",
  window_by_own_clock: "The key’s period of validity goes by the performer’s own clock",
  proof_not_checked: "Its log proof was not checked, since you trust no log",
  logged_before_revocation: "Its key was revoked, but only after it was logged",
  saved_by_log_clock:
    "That goes by the log’s own clock, which whoever holds the log’s key can set back",
  logged_after_window: "It was logged after its key’s period of validity",
  started: "It says only that the action began",
  own_judgement: "The reason is the performer’s own judgement",
};

/** Words for a check, a caveat or any other code. */
export function phrase(code: string): string {
  return Object.hasOwn(PHRASES, code)
    ? PHRASES[code]!
    : code.replace(/^\w+/, (word) => word.replaceAll("_", " "));
}

export function explain(reason: string): { title: string; meaning: string } {
  const [title, meaning] = REASONS[reason] ?? [phrase(reason), ""];
  return { title, meaning };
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

// Generated from the vitni crate by its src/bindings/typescript.rs. Do not edit.

/** The binding, a colon, and the tool or skill: `mcp:add`. */
export type Method = `${Binding}:${string}`;

export type Status = "OK" | "PARTIAL" | "FAILED" | "REJECTED";

/**
 * The protocol by which an action was requested. The binding decides what is hashed.
 */
export type Binding = "mcp" | "a2a" | "local";

/**
 * Why an action did not end well: a receipt's `reason` member.
 */
export type Cause = "TIMEOUT" | "RATE_LIMITED" | "UPSTREAM_ERROR" | "INVALID_INPUT" | "INTERNAL_ERROR" | "DELIVERY_FAIL" | "PAYMENT_DECLINED" | "PAYMENT_REVERSED" | "MANDATE_EXCEEDED" | "MANDATE_EXPIRED" | "INTENT_MISMATCH";

/**
 * Whether a receipt stands without a transparency log.
 */
export type LogPolicy = "best_effort" | "logged_required";

/**
 * How much verification showed: the signature alone, or also a place in a log.
 */
export type Level = "L1" | "L2";

/**
 * Something that receipts are selected or grouped by.
 */
export type Field = "performer" | "method" | "status" | "requester" | "root_requester" | "tree" | "trace" | "id" | "principal" | "hour" | "day" | "month";

/**
 * A SHA-256 digest. It prints and parses as the protocol's *hash string*.
 *
 * ```
 * let hash = vitni::Hash::of(b"");
 * assert_eq!(hash.to_string(), "uEiDjsMRCmPwcFJr79MiZb7kkJ65B5GSbk0yklZkbeFK4VQ");
 * ```
 */
export type Hash = string;

/**
 * A point in time. It parses from any RFC 3339 form, and prints as RFC 3339 in UTC.
 */
export type Timestamp = string;

/**
 * A non-negative integer of any size, which a receipt holds as a decimal string.
 */
export type Decimal = string;

/**
 * What an action cost, by the performer's account.
 */
export type Cost = { 
/**
 * Model tokens.
 */
tokens: Decimal, 
/**
 * Millionths of a US dollar.
 */
usd_micros: Decimal, 
/**
 * Milliseconds from request to result.
 */
wall_ms: Decimal, 
/**
 * A reference to a payment.
 */
rail_ref: string | null, };

/**
 * A receipt's payload: what its performer says.
 */
export type Receipt = { v: string, binding: Binding, method: Method, performer_id: string, requester_id: string | null, action_ref: Hash | null, inputs_hash: Hash, outputs_hash: Hash, cost: Cost, status: Status, reason: Cause | null, parent_receipt_hash: Hash | null, parent_performer_id?: string | null, log_policy: LogPolicy, ts: Timestamp, nonce: string, ext?: Record<string, unknown>, };

/**
 * The performer said this. Whether it was right is not shown, and its status may be a failure.
 */
export type ValidVerdict = { 
/**
 * What this verdict does not show.
 */
caveats: string[], checks_performed: string[], cost: Cost, 
/**
 * The form in which the inputs matched, or null if they were not compared.
 */
inputs_matched: string | null, 
/**
 * `L2` if a trusted log is proved to hold the receipt.
 */
level: Level, log?: LogPlace, method: Method, outputs_matched: string | null, performer_id: string, reason: "ok", receipt_id: Hash, requester_id: string | null, 
/**
 * The members that are only the performer's word.
 */
self_reported_fields: string[], status: Status | "started", 
/**
 * The receipt's date, in UTC.
 */
ts: Timestamp, valid: true, };

/**
 * At level L2: where the log holds the receipt, and its time of record.
 */
export type LogPlace = { index: number, origin: string, time: Timestamp | null, witnesses: number, };

export type Rejection = { 
/**
 * The particulars, for a person.
 */
detail: string, 
/**
 * A stable word, such as `bad_signature` or `outputs_mismatch`.
 */
reason: string, receipt_id?: Hash, valid: false, };

/**
 * Only selected receipts whose whole path to a root verifies are counted.
 */
export type ReportJson = { valid: boolean, 
/**
 * How many receipts are counted.
 */
receipts: number, 
/**
 * How many receipts fail, or are selected and have an ancestor that fails or is missing.
 */
left_out: number, totals: Amounts, 
/**
 * How much of the total is in receipts that their performer withdrew.
 */
withdrawn_usd_micros: Decimal, 
/**
 * How much more of the total is in payments that were reversed.
 */
reversed_usd_micros: Decimal, 
/**
 * What makes the audit invalid.
 */
findings: Finding[], 
/**
 * What is only worth a look.
 */
notes: Finding[], continuity: Continuity, 
/**
 * Whether the input was taken as one party's share, so that missing relatives are notes.
 */
share: boolean, 
/**
 * What was asked for, unless that was everything.
 */
selection?: Selection, 
/**
 * The receipts that verify and are not selected, if there is a selection or there are any.
 */
context?: Context, 
/**
 * The time zone of the groups' hours, days and months.
 */
zone: string, 
/**
 * The totals by the fields that were asked for, if any were.
 */
groups?: Group[], by_performer: Record<string, Subtotal>, by_method: Record<string, Subtotal>, by_requester: Record<string, Subtotal>, 
/**
 * By the hash of the authorization token that a tree's root names.
 */
by_principal: Record<string, Subtotal>, trees: Array<TreeTotals>, logs: Array<LogSummary>, 
/**
 * What this audit leaves unproved.
 */
caveats: Array<string>, 
/**
 * How many receipts reach level L2.
 */
proved: number, };

/**
 * Non-negative integers of any size, as decimal strings.
 */
export type Amounts = { tokens: Decimal, usd_micros: Decimal, wall_ms: Decimal, };

export type Subtotal = { receipts: number, tokens: Decimal, usd_micros: Decimal, wall_ms: Decimal, };

/**
 * The receipts that have the same values in the fields that were asked for.
 */
export type GroupTotals = { receipts: number, 
/**
 * How many of the receipts record an outcome other than `OK`.
 */
failed: number, tokens: Decimal, usd_micros: Decimal, wall_ms: Decimal, };

export type Group = GroupTotals & { [field in Field]?: string | null };

export type Selection = { from: Timestamp | null, to: Timestamp | null, where: { [key in Field]?: Array<string> }, };

export type Context = { receipts: number, totals: Amounts, first: Timestamp | null, last: Timestamp | null, };

export type TreeTotals = { receipts: number, root: Hash, totals: Amounts, };

export type LogSummary = { 
/**
 * How many of the log's entries are for no receipt among the input.
 */
absent: number, 
/**
 * The size of the checkpoint after which entries were compared, if only a period was.
 */
after?: number, 
/**
 * The size of the checkpoint up to which entries were compared, if only a period was.
 */
until?: number, origin: string, size: number, source: string, time: Timestamp | null, };

/**
 * A distinct receipt, or a line that is not one.
 */
export type AuditEntry = { source: string, receipt_id: Hash | null, counted: boolean, 
/**
 * Whether the receipt verifies and is not selected.
 */
context: boolean, 
/**
 * Why the receipt is left out, unless that is only for an ancestor's fault.
 */
reason: string | null, 
/**
 * What the receipt says. Anyone may have written one that is left out.
 */
statement: Statement | null, };

export type Statement = { performer_id: string, method: Method, requester_id: string | null, parent_id: Hash | null, status: Status | "started", ts: Timestamp, tokens: Decimal, usd_micros: Decimal, wall_ms: Decimal, };

/**
 * Something that makes an audit invalid. A [`Note`](super::Note) has the same fields.
 */
export type Finding = { 
/**
 * The particulars, for a person. The text is safe to print.
 */
detail: string, 
/**
 * A stable word for what is the matter.
 */
reason: string, 
/**
 * The receipt that this is about, if that could be read.
 */
receipt_id?: Hash, 
/**
 * The file and line.
 */
source: string, 
/**
 * In a note about money: how many of the total's millionths of a dollar it concerns.
 */
usd_micros?: Decimal, };

/**
 * What the links between the receipts of journals show.
 *
 * A journal is unbroken only if it has no gaps **and** no unlinked receipts. Even then, nothing
 * shows that the last receipts of a chain were removed.
 */
export type Continuity = { 
/**
 * How many receipts are named as the one before, are missing, and might have been selected.
 */
gaps: number, 
/**
 * How many chains the whole input has, counted by their ends: the linked receipts that no
 * other names. A gap or a fork therefore adds one.
 */
chains: number, 
/**
 * How many selected receipts have no link, so that removing their neighbours leaves no trace.
 */
unlinked: number, };

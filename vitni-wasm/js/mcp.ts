// Wrappers for the transports of the official MCP SDKs.
//
// SDKs change a call on both sides of a tool's handler, so receipts are made and verified on the
// messages themselves.

import { invalid, requireObject, requireOptions, withNulls } from "./arguments.js";
import { json } from "./bytes.js";
import { Held } from "./core.js";
import { VitniError } from "./error.js";
import { Gateway, Link } from "./gateway.js";
import type * as glue from "./glue/vitni.js";
import { type Action, type Performer, keyOf } from "./performer.js";
import { randomKey } from "./random.js";
import { type Role, relayed } from "./relay.js";
import type { McpTransport } from "./types.js";
import type { Expect, Verified } from "./verdict.js";
import { type Verifier, handleOf, verdictOf } from "./verifier.js";

export interface SigningOptions {
  /**
   * Gets every receipt, one at a time and in order, and is awaited before the result goes out:
   * journal it here. If it fails, `console.warn` gets the receipt, it is called again every second,
   * and meanwhile the performer's transports refuse new tool calls. Without it, `console.warn` gets
   * the receipts that go in no result, such as an error's.
   */
  onReceipt?(signed: string): unknown;
  /** The journal's last receipt, or its id, for this process's first receipt to name. */
  previous?: string;
}

/** What only a tool knows of its call. Amounts add up over several reports. */
export interface CallReport extends Pick<Action, "requesterId" | "status" | "reason"> {
  tokens?: number;
  usdMicros?: number;
  railRef?: string;
  /** The receipts that came back from delegated calls, or their ids. */
  children?: string[];
}

export interface Reporting {
  /** Adds to the receipt of a tool call that has not been answered yet. */
  report(requestId: string | number, report: CallReport): void;
  /**
   * The value for `_meta["dev.vitni/parent"]` in the calls that this one delegates. The first time,
   * a started receipt is signed and journalled.
   */
  parent(requestId: string | number): Promise<{ receipt_id: string; performer_id: string }>;
}

/** A server's transport that puts a receipt in every tool result, and advertises the key. */
export function signingTransport<T extends McpTransport>(
  transport: T,
  performer: Performer,
  options: SigningOptions = {},
): T & Reporting {
  requireObject("the transport", transport);
  const calls = new Map<unknown, Held<glue.Work>>();

  function forget(id: unknown): void {
    calls.get(id)?.free();
    calls.delete(id);
  }

  const track: Role["track"] = (sent) => {
    if (!sent) return [...calls.keys()].forEach(forget);
    const { id, method, params } = sent.message;
    const work = method === "tools/call" && sent.gateway.core.use((it) => it.take_call());
    if (work) calls.set(id, new Held(work));
    // Requests run both ways and their ids may collide, so it matters who sent the message.
    if (sent.from === "client" && method === "notifications/cancelled") forget(params?.requestId);
    if (sent.from === "server" && method === undefined) forget(id);
  };

  function workOf(requestId: string | number): Held<glue.Work> {
    const work = calls.get(requestId);
    if (work) return work;
    throw invalid("no open tool call has this request id; was it cancelled?");
  }

  return relayed(transport, { ...signerRole(performer, options), track }, (link): Reporting => ({
    report(requestId, report) {
      const work = workOf(requestId);
      requireOptions("the report", report);
      const bytes = json(report);
      work.use((it) => it.report(bytes));
    },
    async parent(requestId) {
      const work = workOf(requestId);
      const step = new Held(work.use((it) => link().use((core, now) => core.start(it, now))));
      await link().gateway.until(() => step.use((it) => it.is_ready()));
      const parent = workOf(requestId).use((it) => step.use((started) => started.parent(it)));
      step.free();
      if (parent) return JSON.parse(parent);
      throw new VitniError("unrecorded", "the started receipt cannot be recorded at present");
    },
  }));
}

/**
 * For a server on HTTP with no sessions, before it exits: journals as undelivered the calls and
 * tasks that are still open. It rejects with an `UnrecordedError` if any receipt stays unrecorded.
 */
export async function closeCalls(
  performer: Performer,
  options: SigningOptions = {},
): Promise<void> {
  const role = signerRole(performer, options);
  const link = new Link(role.gateway(), { ...role, fail() {} });
  link.use((core) => core.set_draining(true));
  await link.close(true).finally(() => link.use((core) => core.set_draining(false)));
}

/** By public key, since over HTTP a server may make its transport and its `Performer` for each request. */
const signers = new Map<string, Gateway>();

function signerRole(performer: Performer, options: SigningOptions): Role {
  requireOptions("the options", options, ["onReceipt"]);
  const { onReceipt, previous, ...others } = options;
  if (Object.keys(others).length > 0) throw invalid("the options are onReceipt and previous");
  if (previous !== undefined && typeof previous !== "string")
    throw invalid("previous is not a string");
  const key = keyOf(performer);
  const name = JSON.stringify([key.performerId, key.kid, key.publicJwk]);

  function gateway(): Gateway {
    let shared = signers.get(name);
    if (!shared || shared.core.isLost) {
      shared = new Gateway((core) => core.Gateway.signing(key.handle(), randomKey()));
      signers.set(name, shared);
    }
    shared.core.use((core) => core.admit(key.handle(), previous));
    return shared;
  }
  return { side: "server", key, gateway, journal: onReceipt && (([signed]) => onReceipt(signed!)) };
}

export interface CheckingOptions extends Pick<Expect, "requireLog"> {
  /** The server that has to answer. */
  performerId: string;
  /** How long before its call was sent a receipt may be dated. By default, five minutes. */
  maxAgeMs?: number;
  /**
   * Gets each receipt that verifies, and is awaited before the client gets its result. If it fails,
   * `console.warn` gets the receipt, it is called again every second, and meanwhile new tool calls
   * are refused.
   */
  onReceipt?(verdict: Verified, journalLines: string[]): unknown;
}

/**
 * A client's transport that lets a tool result through only if its receipt verifies for that very
 * call. Otherwise the call fails with the code -31001, and the reason is in the error's `data`.
 */
export function checkingTransport<T extends McpTransport>(
  transport: T,
  verifier: Verifier,
  options: CheckingOptions,
): T {
  requireObject("the transport", transport);
  requireOptions("the options", options, ["onReceipt"]);
  const { onReceipt, ...others } = options;
  const expected = json(withNulls(others)).slice();
  const role: Role = {
    side: "client",
    gateway: () =>
      new Gateway((core) => core.Gateway.checking(handleOf(verifier), expected, randomKey())),
    journal: onReceipt && ((lines, answer) => onReceipt(verdictOf(answer!) as Verified, lines)),
  };
  return relayed(transport, role, () => ({}));
}

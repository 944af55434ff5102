// Wrappers for the transports of the official MCP SDKs.
//
// SDKs change a call on both sides of a tool's handler, so receipts are made and verified on the
// messages themselves.

import { invalid, requireObject, requireOptions, requireValues } from "./arguments.js";
import { Backlog, type Fail } from "./backlog.js";
import { json } from "./bytes.js";
import { Held } from "./core.js";
import type * as glue from "./glue/vitni.js";
import { type Action, type Performer, keyOf } from "./performer.js";
import { Recorder } from "./recorder.js";
import { type Plan, type Role, relayed } from "./relay.js";
import type { McpTransport } from "./types.js";
import type { Expect, Verified } from "./verdict.js";
import { type Verifier, handleOf, verdictOf } from "./verifier.js";

export interface SigningOptions {
  /**
   * Gets every receipt, and is awaited before the result goes out: journal it here. If it fails, it
   * gets the receipt again later, and until it takes it the performer's transports refuse new tool
   * calls. Without it, `console.warn` gets the receipts that go in no result, such as an error's.
   */
  onReceipt?(signed: string): unknown;
}

/** What only a tool knows of its call. Amounts add up over several reports. */
export interface CallReport extends Pick<Action, "requesterId" | "status" | "reason"> {
  tokens?: number;
  usdMicros?: number;
  railRef?: string;
}

export interface Reporting {
  /** Adds to the receipt of a tool call that has not been answered yet. */
  report(requestId: string | number, report: CallReport): void;
}

/** A server's transport that puts a receipt in every tool result, and advertises the key. */
export function signingTransport<T extends McpTransport>(
  transport: T,
  performer: Performer,
  options: SigningOptions = {},
): T & Reporting {
  requireObject("the transport", transport);
  const recorder = recorderFor(performer, options);
  const calls = new Map<unknown, Held<glue.Work>>();

  function forget(id: unknown): void {
    calls.get(id)?.free();
    calls.delete(id);
  }

  function track({ step, sent }: Plan): void {
    if (!sent) return [...calls.keys()].forEach(forget);
    const { id, method, params } = sent.message;
    const work = step.use((it) => it.take_call());
    if (work) calls.set(id, new Held(work));
    // Requests run both ways and their ids may collide, so it matters who sent the message.
    if (sent.from === "client" && method === "notifications/cancelled") forget(params?.requestId);
    if (sent.from === "server" && method === undefined) forget(id);
  }

  const role: Role = {
    side: "server",
    backlog: recorder,
    makeRelay: (core) => recorder.makeRelay(core),
    sharedRelay: () => recorder.sharedRelay(),
    carryOut(plan, fail) {
      track(plan);
      return plan.drafts > 0 ? recorder.recordAll(plan.step, fail) : [];
    },
  };
  const report: Reporting["report"] = (requestId, report) => {
    const work = calls.get(requestId);
    if (!work) throw invalid("no open tool call has this request id; was it cancelled?");
    requireOptions("the report", report);
    const bytes = json(report);
    work.use((it) => it.report(bytes));
  };
  return relayed(transport, role, { report });
}

/**
 * For a server on HTTP with no sessions, before it exits: journals as undelivered the calls and
 * tasks that are still open. It rejects if any receipt has yet to be signed or journalled.
 */
export async function closeCalls(
  performer: Performer,
  options: SigningOptions = {},
): Promise<void> {
  await recorderFor(performer, options).closeCalls();
}

function recorderFor(performer: Performer, options: SigningOptions): Recorder {
  requireOptions("the options", options, ["onReceipt"]);
  const { onReceipt, ...others } = options;
  if (Object.keys(others).length > 0) throw invalid("the only option is onReceipt");
  return new Recorder(keyOf(performer), onReceipt);
}

export interface CheckingOptions extends Pick<Expect, "requireLog"> {
  /** The server that has to answer. */
  performerId: string;
  /** How long before its call was sent a receipt may be dated. By default, five minutes. */
  maxAgeMs?: number;
  /**
   * Gets each receipt that verifies, and is awaited before the client gets its result. If it fails,
   * it gets the receipt again later, and until it takes it new tool calls are refused.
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
  requireValues(others, ["requireLog"]);
  const [expected, backlog] = [json(others).slice(), new Backlog()];

  async function journal({ accepted }: Plan, fail: Fail): Promise<string[]> {
    for (const [answer, lines] of accepted) {
      await backlog.write(() => onReceipt?.(verdictOf(answer) as Verified, lines), fail);
    }
    return [];
  }

  const role: Role = {
    side: "client",
    backlog,
    makeRelay: (core) => core.Relay.checking(handleOf(verifier), expected),
    carryOut: (plan, fail) => (onReceipt && plan.accepted.length > 0 ? journal(plan, fail) : []),
  };
  return relayed(transport, role, {});
}

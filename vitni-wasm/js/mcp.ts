// Wrappers for the transports of the official MCP SDKs.
//
// SDKs change a call on both sides of a tool's handler, so receipts are made and verified on the
// messages themselves.

import { invalid, requireObject, requireOptions } from "./arguments.js";
import { Backlog, type Fail } from "./backlog.js";
import { json } from "./bytes.js";
import { Held } from "./core.js";
import { VitniError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import { type Action, type Performer, keyOf } from "./performer.js";
import { randomKey } from "./random.js";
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

/** A performer's transports share one, since over HTTP each may last for a single request. */
const backlogs = new WeakMap<Performer, Backlog>();

/** A server's transport that puts a receipt in every tool result, and advertises the key. */
export function signingTransport<T extends McpTransport>(
  transport: T,
  performer: Performer,
  options: SigningOptions = {},
): T & Reporting {
  requireObject("the transport", transport);
  requireOptions("the options", options, ["onReceipt"]);
  const { onReceipt, ...others } = options;
  if (Object.keys(others).length > 0) throw invalid("the only option is onReceipt");
  const key = keyOf(performer);
  const backlog = backlogs.get(performer) ?? new Backlog();
  backlogs.set(performer, backlog);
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

  /** Throws if the signer fails. Gives "" for a receipt that no later try could sign either. */
  async function sign(draft: Held<glue.Draft>, fail: Fail): Promise<string> {
    let signed = "";
    try {
      signed = await key.signAsync((handle) => draft.use((it) => it.prepare(handle)));
    } catch (error) {
      if (!(error instanceof VitniError && error.code === "too_large")) throw error;
      fail(error);
    }
    draft.free();
    return signed;
  }

  /** Signs and journals a receipt, now or from the backlog. Gives "" if it is not signed now. */
  async function record(draft: Held<glue.Draft>, fail: Fail): Promise<string> {
    let goesInResult = draft.use((it) => it.is_attached());
    let signed: string | undefined;
    await backlog.write(async () => {
      signed ??= await sign(draft, fail);
      if (!signed) return;
      if (onReceipt) await onReceipt(signed);
      else if (!goesInResult) console.warn(`vitni: there is no onReceipt for ${signed}`);
    }, fail);
    goesInResult = false;
    return signed ?? "";
  }

  // The action has happened, so its result is delivered whatever goes wrong here.
  async function recordAll({ step, drafts }: Plan, fail: Fail): Promise<string[]> {
    const receipts: string[] = [];
    for (let index = 0; index < drafts; index++) {
      receipts.push(await record(new Held(step.use((it) => it.draft(index))), fail));
    }
    return receipts;
  }

  const role: Role = {
    side: "server",
    backlog,
    makeRelay: (core) => core.Relay.signing(key.handle(), randomKey()),
    carryOut(plan, fail) {
      track(plan);
      return plan.drafts > 0 ? recordAll(plan, fail) : [];
    },
  };
  const report: Reporting["report"] = (requestId, report) => {
    const work = calls.get(requestId);
    if (!work) throw invalid("no open tool call has this request id");
    requireOptions("the report", report);
    const bytes = json(report);
    work.use((it) => it.report(bytes));
  };
  return relayed(transport, role, { report });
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

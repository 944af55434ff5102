// Wrappers for the transports of the official MCP SDKs.
//
// SDKs change a call on both sides of a tool's handler, so receipts are made and verified on the
// messages themselves.

import { json, randomKey } from "./bytes.js";
import { call } from "./core.js";
import { VitniError, requireObject } from "./error.js";
import type * as glue from "./glue/vitni.js";
import { type Action, type Performer, keyOf } from "./performer.js";
import { type Plan, type Role, relayed } from "./relay.js";
import type { McpTransport } from "./types.js";
import type { Expect, Valid } from "./verdict.js";
import { type Verifier, handleOf, verdictOf } from "./verifier.js";

export interface SigningOptions {
  /**
   * Gets every receipt, and is awaited before the result goes out: journal it here. Receipts for
   * calls that end in an error or are cancelled go nowhere else.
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
  requireObject("the options", options);
  const { onReceipt, ...others } = options;
  if (Object.keys(others).length > 0 || !["function", "undefined"].includes(typeof onReceipt)) {
    throw new VitniError("invalid_input", "the only option is onReceipt, which is a function");
  }
  const key = keyOf(performer);
  const calls = new Map<unknown, glue.Work>();

  function forget(id: unknown): void {
    calls.get(id)?.free();
    calls.delete(id);
  }

  function track({ step, sent }: Plan): void {
    if (!sent) return [...calls.keys()].forEach(forget);
    const { id, method, params } = sent.message;
    const work = step.take_call();
    if (work) calls.set(id, work);
    // Requests run both ways and their ids may collide, so it matters who sent the message.
    if (sent.from === "client" && method === "notifications/cancelled") forget(params?.requestId);
    if (sent.from === "server" && method === undefined) forget(id);
  }

  // The action has happened, so its result is delivered whatever goes wrong here.
  async function sign({ step, drafts }: Plan, fail: (error: unknown) => void): Promise<string[]> {
    const receipts: string[] = [];
    try {
      for (let draft = 0; draft < drafts; draft++) {
        receipts.push(await key.signAsync((handle) => step.prepare(draft, handle)));
      }
    } catch (error) {
      fail(error);
    }
    const journal = async (signed: string) => onReceipt?.(signed);
    for (const signed of receipts) await journal(signed).catch(fail);
    return receipts;
  }

  const role: Role = {
    side: "server",
    makeRelay: (core) => core.Relay.signing(key.handle(), randomKey()),
    carryOut(plan, fail) {
      track(plan);
      return plan.drafts > 0 ? sign(plan, fail) : [];
    },
  };
  const report: Reporting["report"] = (requestId, report) => {
    const work = calls.get(requestId);
    if (!work) throw new VitniError("invalid_input", "no open tool call has this request id");
    call(() => work.report(json(report)));
  };
  return relayed(transport, role, { report });
}

export interface VerifyingOptions extends Pick<Expect, "requireLog"> {
  /** The server that has to answer. */
  performerId: string;
  /** How long before its call was sent a receipt may be dated. By default, five minutes. */
  maxAgeMs?: number;
  /** Gets each receipt that verifies, before the client gets its result. */
  onReceipt?(verdict: Valid, journalLines: string[]): void;
}

/**
 * A client's transport that lets a tool result through only if its receipt verifies for that very
 * call. Otherwise the call fails with the code -31001, and the reason is in the error's `data`.
 */
export function checkingTransport<T extends McpTransport>(
  transport: T,
  verifier: Verifier,
  options: VerifyingOptions,
): T {
  requireObject("the transport", transport);
  requireObject("the options", options);
  const { onReceipt, ...expected } = options;
  const role: Role = {
    side: "client",
    makeRelay: (core) => core.Relay.checking(handleOf(verifier), json(expected)),
    carryOut({ accepted }, fail) {
      try {
        for (const [answer, lines] of accepted) onReceipt?.(verdictOf(answer) as Valid, lines);
      } catch (error) {
        fail(error);
      }
      return [];
    },
  };
  return relayed(transport, role, {});
}

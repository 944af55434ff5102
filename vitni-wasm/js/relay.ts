// Puts the core's MCP relay between an SDK and its transport. The relay decides; this moves messages.

import { invalid } from "./arguments.js";
import type { Backlog, Fail } from "./backlog.js";
import { lostIn, utf8 } from "./bytes.js";
import { type Core, Held, hold } from "./core.js";
import type * as glue from "./glue/vitni.js";
import type { McpTransport } from "./types.js";
import type { Answer } from "./verifier.js";

interface Message {
  id?: unknown;
  method?: unknown;
  params?: { requestId?: unknown };
}

interface Extra {
  authInfo?: { token?: string };
  /** Over HTTP, version 1 gives the first of these and version 2 the second. */
  requestInfo?: unknown;
  request?: unknown;
}

type Side = "client" | "server";

/** What the relay wants done about one message. */
export interface Plan {
  step: Held<glue.Step>;
  /** Absent when the connection closes. */
  sent?: { from: Side; message: Message };
  drafts: number;
  accepted: [Answer, journalLines: string[]][];
}

export interface Role {
  /** Which end of the connection the SDK is. */
  side: Side;
  backlog: Pick<Backlog, "isEmpty" | "retry">;
  makeRelay(core: Core): glue.Relay;
  /** The one relay for HTTP with no session, where a task outlasts the transport that began it. */
  sharedRelay?(): Held<glue.Relay>;
  /** Does the role's part, and gives the receipts that it signed. */
  carryOut(plan: Plan, fail: Fail): string[] | Promise<string[]>;
}

interface Transport {
  send(message: Message, options?: unknown): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: Message, extra?: Extra) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  sessionId?: string;
}

let exchanges = 0;

const REFUSAL = "tool calls are refused while the signer or onReceipt is failing";

/** The transport with its messages relayed. Its other members, and those of `added`, show through. */
export function relayed<T extends McpTransport, Added extends object>(
  transport: T,
  role: Role,
  added: Added,
): T & Added {
  const inner = transport as unknown as Transport;
  const { onmessage, onclose } = inner;
  const own: Transport & Added = { ...added, onmessage, onclose, send, close };
  let relay: Held<glue.Relay> | undefined = hold(role.makeRelay);
  let isShared = false;
  const exchange = exchanges++;
  /** Receipts that are being signed or journalled. */
  const unfinished = new Set<Promise<unknown>>();

  function fail(error: unknown): void {
    inner.onerror?.(error instanceof Error ? error : new Error(String(error)));
  }

  /** Shows the relay a message. It goes on at once unless there is something to sign or journal. */
  async function pass(
    from: Side,
    message: Message,
    token: string | undefined,
    onward: (message: Message) => unknown,
    back: (message: Message) => unknown,
  ): Promise<void> {
    if (from === "client" && !role.backlog.isEmpty) {
      const lastClose = closing;
      await role.backlog.retry(fail);
      // Nothing would end a call that began after the close.
      if (closing !== lastClose) return;
    }
    // A transport that was closed can be started again.
    const open = (relay ??= (isShared && role.sharedRelay?.()) || hold(role.makeRelay));
    // Exactly what the transport would send, so NaN is null here.
    const text = JSON.stringify(message);
    const bytes = utf8(text);
    let step: glue.Step;
    try {
      step = open.use((relay) => {
        if (from === "server") return relay.server_sent(bytes, exchange, Date.now());
        const refusal = role.backlog.isEmpty ? undefined : REFUSAL;
        return relay.client_sent(bytes, exchange, token, refusal, Date.now());
      });
    } catch (error) {
      // A new relay would know neither the open calls nor the receipts that it has seen.
      if (open.isLost) inner.close().catch(fail);
      throw error;
    }
    let sending: unknown;
    await follow(step, { from, message }, (forward, reply) => {
      // 1e999 is read as Infinity and written as null, and null is what the relay judged.
      const judged = forward ?? (lostIn(message, text) === undefined ? undefined : text);
      if (reply !== null) sending = back(JSON.parse(reply));
      else if (judged !== "") sending = onward(judged === undefined ? message : JSON.parse(judged));
    });
    await sending;
  }

  function follow(
    handle: glue.Step,
    sent: Plan["sent"],
    then: (forward: string | undefined, reply: string | null) => void,
  ): void | Promise<void> {
    const step = new Held(handle);
    const { drafts, reply, warnings, accepted } = JSON.parse(step.use((it) => it.summary()));
    const finish = (receipts: string[]) => {
      const forward = step.use((it) => it.finish(receipts.join("\n")));
      step.free();
      for (const warning of warnings) fail(`vitni: ${warning}`);
      then(forward, reply);
    };
    const receipts = role.carryOut({ step, sent, drafts, accepted }, fail);
    if (Array.isArray(receipts)) return finish(receipts);
    const finishing = receipts.then(finish).finally(() => unfinished.delete(finishing));
    unfinished.add(finishing);
    return finishing;
  }

  function send(message: Message, options?: unknown): Promise<void> {
    const onward = (sent: Message) => inner.send(sent, options);
    return pass(role.side, message, undefined, onward, (reply) => own.onmessage?.(reply));
  }

  function receive(message: Message, extra?: Extra): Promise<void> {
    const isSessionless = (extra?.requestInfo ?? extra?.request) && !inner.sessionId;
    if (isSessionless && role.sharedRelay && !isShared) {
      relay?.free();
      [relay, isShared] = [undefined, true];
    }
    const from = role.side === "client" ? "server" : "client";
    const onward = (received: Message) => own.onmessage?.(received, extra);
    const back = (reply: Message) => inner.send(reply);
    return pass(from, message, extra?.authInfo?.token, onward, back).catch(fail);
  }

  /** Whoever is told of the close may end the process, so it waits for the last receipts. */
  let closing: Promise<void> | undefined;

  async function closed(): Promise<void> {
    const last = relay;
    relay = undefined;
    if (last && !last.isLost) {
      const now = Date.now();
      const step = last.use((it) => (isShared ? it.close_exchange(exchange, now) : it.close(now)));
      if (!isShared) last.free();
      follow(step, undefined, () => {})?.catch(fail);
    }
    if (unfinished.size > 0) await Promise.allSettled(unfinished);
    if (!role.backlog.isEmpty) await role.backlog.retry(fail);
    own.onclose?.();
  }

  async function close(): Promise<void> {
    await inner.close();
    await closing;
  }

  inner.onmessage = receive;
  inner.onclose = () => void (closing = closed().catch(fail));
  // An SDK that is given the bare transport by mistake would set this, and go around the relay.
  Object.defineProperty(inner, "onmessage", {
    configurable: true,
    get: () => receive,
    set(handler: unknown) {
      if (handler) throw invalid("this transport is wrapped; connect the one that was returned");
    },
  });
  return overlaid(transport, own) as T & Added;
}

/** `transport`, with the members of `own` in place of its own. */
function overlaid(transport: object, own: object): object {
  const owner = (name: PropertyKey): object => (Object.hasOwn(own, name) ? own : transport);
  return new Proxy(transport, {
    get(_, name) {
      const member: unknown = Reflect.get(owner(name), name);
      // The transport's own methods have to reach its own callbacks and private fields.
      const isCallback = Object.hasOwn(own, name) || String(name).startsWith("on");
      const isMethod = typeof member === "function" && name !== "constructor" && !isCallback;
      return isMethod ? member.bind(transport) : member;
    },
    set: (_, name, value) => Reflect.set(owner(name), name, value),
    defineProperty: (_, name, descriptor) => Reflect.defineProperty(owner(name), name, descriptor),
  });
}

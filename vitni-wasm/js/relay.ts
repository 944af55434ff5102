// Puts the core's MCP relay between an SDK and its transport. The relay decides; this moves messages.

import { utf8 } from "./bytes.js";
import { type Core, call } from "./core.js";
import type * as glue from "./glue/vitni.js";
import type { McpTransport } from "./types.js";
import type { Answer } from "./verifier.js";

export interface Message {
  id?: unknown;
  method?: unknown;
  params?: { requestId?: unknown };
}

export interface Extra {
  authInfo?: { token?: string };
}

type Side = "client" | "server";

/** What the relay wants done about one message. */
export interface Plan {
  step: glue.Step;
  /** Absent when the connection closes. */
  sent?: { from: Side; message: Message };
  drafts: number;
  accepted: [Answer, journalLines: string[]][];
}

export interface Role {
  /** Which end of the connection the SDK is. */
  side: Side;
  makeRelay(core: Core): glue.Relay;
  /** Does the role's part, and gives the receipts that it signed. */
  carryOut(plan: Plan, fail: (error: unknown) => void): string[] | Promise<string[]>;
}

interface Transport {
  send(message: Message, options?: unknown): Promise<void>;
  onmessage?: (message: Message, extra?: Extra) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
}

/** The transport with its messages relayed. Its other members, and those of `added`, show through. */
export function relayed<T extends McpTransport, Added extends object>(
  transport: T,
  role: Role,
  added: Added,
): T & Added {
  const inner = transport as unknown as Transport;
  const { onmessage, onclose } = inner;
  const own: Transport & Added = { ...added, onmessage, onclose, send };
  let relay: glue.Relay | undefined = call(role.makeRelay);

  function fail(error: unknown): void {
    inner.onerror?.(error instanceof Error ? error : new Error(String(error)));
  }

  /** Shows the relay a message. It goes on at once unless there is something to sign. */
  function pass(
    from: Side,
    message: Message,
    token: string | undefined,
    onward: (message: Message) => unknown,
    back: (message: Message) => unknown,
  ): unknown {
    // A transport that was closed can be started again.
    const open = (relay ??= call(role.makeRelay));
    // Exactly what the transport would send, so NaN is null here.
    const bytes = utf8(JSON.stringify(message));
    const step = call(() =>
      from === "client"
        ? open.client_sent(bytes, token, Date.now())
        : open.server_sent(bytes, Date.now()),
    );
    return follow(step, { from, message }, (forward, reply) => {
      if (reply !== null) return back(JSON.parse(reply));
      return forward === ""
        ? undefined
        : onward(forward === undefined ? message : JSON.parse(forward));
    });
  }

  function follow(
    step: glue.Step,
    sent: Plan["sent"],
    then: (forward: string | undefined, reply: string | null) => unknown,
  ): unknown {
    const [{ drafts, reply, warnings }, accepted] = JSON.parse(step.summary());
    const finish = (receipts: string[]) => {
      const forward = step.finish(receipts.join("\n"));
      step.free();
      for (const warning of warnings) fail(`vitni: ${warning}`);
      return then(forward, reply);
    };
    const receipts = role.carryOut({ step, sent, drafts, accepted }, fail);
    return Array.isArray(receipts) ? finish(receipts) : receipts.then(finish);
  }

  async function send(message: Message, options?: unknown): Promise<void> {
    const onward = (sent: Message) => inner.send(sent, options);
    await pass(role.side, message, undefined, onward, (reply) => own.onmessage?.(reply));
  }

  inner.onmessage = async (message, extra) => {
    const from = role.side === "client" ? "server" : "client";
    const onward = (received: Message) => own.onmessage?.(received, extra);
    try {
      await pass(from, message, extra?.authInfo?.token, onward, (reply) => inner.send(reply));
    } catch (error) {
      fail(error);
    }
  };

  inner.onclose = () => {
    const closing = relay;
    relay = undefined;
    if (closing) follow(closing.close(Date.now()), undefined, () => closing.free());
    own.onclose?.();
  };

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
  }) as T & Added;
}

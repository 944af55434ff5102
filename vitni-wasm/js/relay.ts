// Puts the core's MCP gateway between an SDK and its transport. The core decides; this moves
// messages.

import { invalid } from "./arguments.js";
import { lostIn, utf8 } from "./bytes.js";
import { Held } from "./core.js";
import { type Gateway, Link, type Owner } from "./gateway.js";
import type * as glue from "./glue/vitni.js";
import type { McpTransport } from "./types.js";

export interface Message {
  id?: unknown;
  method?: unknown;
  params?: { requestId?: unknown };
}

interface Extra {
  authInfo?: { token?: string };
  /** Over HTTP, version 1 gives the first of these and version 2 the second. */
  requestInfo?: { headers?: Record<string, unknown> };
  request?: { headers?: { get?(name: string): unknown } };
}

export type Side = "client" | "server";

export interface Role extends Omit<Owner, "fail"> {
  /** Which end of the connection the SDK is. */
  side: Side;
  gateway(): Gateway;
  /** Sees each message as the core takes it, and nothing when the connection has closed. */
  track?(sent?: { from: Side; message: Message; gateway: Gateway }): void;
}

interface Transport {
  start(): Promise<void>;
  send(message: Message, options?: unknown): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: Message, extra?: Extra) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  sessionId?: string;
}

/** The transport with its messages relayed. Its other members, and those that `add` makes, show through. */
export function relayed<T extends McpTransport, Added extends object>(
  transport: T,
  role: Role,
  add: (link: () => Link) => Added,
): T & Added {
  const inner = transport as unknown as Transport;
  const { onmessage, onclose } = inner;
  const own: Transport & Added = { ...add(() => link), onmessage, onclose, start, send, close };
  const connect = () => new Link(role.gateway(), { ...role, fail });
  let link = connect();
  /** Set once the connection has closed. Whoever is told of that may end the process. */
  let closing: Promise<void> | undefined;

  function fail(error: unknown): void {
    inner.onerror?.(error instanceof Error ? error : new Error(String(error)));
  }

  /** Shows the core a message. It goes on at once unless there is something to sign or journal. */
  async function pass(
    from: Side,
    message: Message,
    extra: Extra | undefined,
    onward: (message: Message) => unknown,
    back: (message: Message) => unknown,
  ): Promise<void> {
    const { gateway } = link;
    // A new gateway would know neither the open calls nor the receipts that it has seen.
    if (gateway.core.isLost) inner.close().catch(fail);
    if (from === "client" && link.use((core, now) => core.retry(now))) {
      await gateway.until(() => !gateway.core.use((core) => core.is_retrying()));
      // Nothing would end a call that began after the close.
      if (closing) return;
    }
    // Exactly what the transport would send, so NaN is null here.
    const text = JSON.stringify(message);
    const take = (core: glue.Gateway, now: number) =>
      from === "server"
        ? core.server_sent(utf8(text), now)
        : core.client_sent(utf8(text), extra?.authInfo?.token, traceparent(extra), now);
    const taken: string | glue.Step = link.use(take);
    role.track?.({ from, message, gateway });
    const outcome = gateway.until(typeof taken === "string" ? () => taken : finisher(taken));
    const [reply, warnings, changed] = JSON.parse(
      typeof outcome === "string" ? outcome : await outcome,
    );
    for (const warning of warnings) fail(`vitni: ${warning}`);
    if (reply !== null) await back(JSON.parse(reply));
    // 1e999 is read as Infinity and written as null, and null is what the core judged.
    else if (changed === undefined)
      await onward(lostIn(message, text) === undefined ? message : JSON.parse(text));
    else if (changed !== null) await onward(changed);
  }

  /** A transport that was closed can be started again. */
  function start(): Promise<void> {
    if (closing) [link, closing] = [connect(), undefined];
    return inner.start();
  }

  function send(message: Message, options?: unknown): Promise<void> {
    const onward = (sent: Message) => inner.send(sent, options);
    return pass(role.side, message, undefined, onward, (reply) => own.onmessage?.(reply));
  }

  function receive(message: Message, extra?: Extra): Promise<void> {
    link.isSessionless ||= Boolean(extra?.requestInfo ?? extra?.request) && !inner.sessionId;
    const from = role.side === "client" ? "server" : "client";
    const onward = (received: Message) => own.onmessage?.(received, extra);
    return pass(from, message, extra, onward, (reply) => inner.send(reply)).catch(fail);
  }

  function closed(): Promise<void> {
    role.track?.();
    return (closing ??= link.close());
  }

  async function close(): Promise<void> {
    await inner.close();
    await closed();
  }

  inner.onmessage = receive;
  inner.onclose = () =>
    void closed()
      .catch(fail)
      .then(() => own.onclose?.())
      .catch(fail);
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

/** Gives a function that finishes the step, once the step's receipts are signed and journalled. */
function finisher(step: glue.Step): () => string | false {
  const held = new Held(step);
  return () => {
    const outcome = held.use((it) => it.is_ready() && it.finish());
    if (outcome) held.free();
    return outcome;
  };
}

function traceparent(extra: Extra | undefined): string | undefined {
  const header =
    extra?.request?.headers?.get?.("traceparent") ?? extra?.requestInfo?.headers?.["traceparent"];
  return typeof header === "string" ? header : undefined;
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

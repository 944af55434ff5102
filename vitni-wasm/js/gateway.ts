// The host of the core's outbox. The outbox says what to sign, write or try again; this does it.

import { type Core, type Held, hold } from "./core.js";
import { UnrecordedError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import type { Key } from "./key.js";
import type { Answer } from "./verifier.js";

/** A transport, as far as its receipts are concerned. */
export interface Owner {
  key?: Key;
  journal?(lines: string[], verdict: Answer | null): unknown;
  fail(error: unknown): void;
}

type Errand =
  | [kind: "sign", owner: number | null, ticket: number]
  | [kind: "write", owner: number, lines: string[], verdict: Answer | null]
  | [kind: "warn", text: string]
  | [kind: "rest", milliseconds: number | null];

export class Gateway {
  readonly core: Held<glue.Gateway>;
  readonly #owners = new Map<number, Owner>();
  /** Whose key signs on a further try. The key that failed may need a request that is over. */
  #latest: Owner | undefined;
  readonly #waiting = new Set<() => void>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(make: (core: Core) => glue.Gateway) {
    this.core = hold(make);
  }

  /** Says who does the errands for what is about to be posted under `id`. */
  enter(id: number, owner: Owner): void {
    this.#owners.set(id, (this.#latest = owner));
  }

  leave(id: number): void {
    this.#owners.delete(id);
  }

  /** Runs errands until `check` gives something. If it does so at once, nothing is awaited. */
  until<T>(check: () => T | undefined | false): T | Promise<T> {
    this.#run();
    return (
      check() ||
      new Promise((resolve, reject) => {
        const look = () => {
          try {
            const value = check();
            if (!value) return;
            resolve(value);
          } catch (error) {
            reject(error);
          }
          this.#waiting.delete(look);
        };
        this.#waiting.add(look);
        this.#run();
      })
    );
  }

  #run(): void {
    clearTimeout(this.#timer);
    const rest = this.#doErrands();
    this.#waiting.forEach((look) => look());
    this.#timer = rest === null ? undefined : setTimeout(() => this.#run(), rest);
    // A retry alone does not keep the process alive, since its receipt has been printed.
    if (this.#waiting.size === 0) (this.#timer as { unref?(): void } | undefined)?.unref?.();
  }

  /** Begins each errand that is due. Gives the milliseconds until the next, if there is one. */
  #doErrands(): number | null {
    while (!this.core.isLost) {
      const text = this.core.use((it) => it.next_errand(Date.now()));
      if (text === undefined) break;
      const errand: Errand = JSON.parse(text);
      if (errand[0] === "rest") return errand[1];
      if (errand[0] === "warn") console.warn(`vitni: ${errand[1]}`);
      if (errand[0] === "sign") void this.#sign(errand[1], errand[2]);
      if (errand[0] === "write") void this.#write(errand[1], errand[2], errand[3]);
    }
    // With no backlog, no errand can name an earlier owner.
    this.#owners.clear();
    return null;
  }

  async #sign(id: number | null, ticket: number): Promise<void> {
    const owner = this.#owners.get(id ?? -1) ?? this.#latest!;
    const prepare = () => this.core.use((it) => it.take_unsigned());
    const [isDone, text] = await attempt(owner, () => owner.key!.signAsync(prepare));
    this.#report((it) => it.signed(ticket, isDone, String(text), Date.now()));
  }

  async #write(id: number, lines: string[], verdict: Answer | null): Promise<void> {
    const owner = this.#owners.get(id) ?? this.#latest!;
    const [isDone, why] = await attempt(owner, async () => owner.journal!(lines, verdict));
    this.#report((it) => it.written(isDone ? undefined : `onReceipt failed: ${why}`, Date.now()));
  }

  #report(report: (core: glue.Gateway) => void): void {
    if (!this.core.isLost) this.core.use(report);
    this.#run();
  }
}

/** Whether it worked, and its value or else the text of its error. */
async function attempt(owner: Owner, work: () => Promise<unknown>): Promise<[boolean, unknown]> {
  try {
    return [true, await work()];
  } catch (error) {
    // An error handler that throws must not keep the failure from the outbox.
    queueMicrotask(() => owner.fail(error));
    return [false, error instanceof Error ? error.message : "an error"];
  }
}

let links = 0;

/** One connection's share of a gateway. */
export class Link {
  readonly gateway: Gateway;
  readonly #id = (links = (links + 1) >>> 0);
  readonly #owner: Owner;
  isSessionless = false;

  constructor(gateway: Gateway, owner: Owner) {
    [this.gateway, this.#owner] = [gateway, owner];
  }

  /** Uses the gateway on this connection's behalf. */
  use<T>(use: (core: glue.Gateway, now: number) => T): T {
    this.gateway.enter(this.#id, this.#owner);
    return this.gateway.core.use((core) => {
      core.act_for(this.#id, this.#owner.journal !== undefined, this.isSessionless);
      return use(core, Date.now());
    });
  }

  /** Ends what is open, here or on all of the gateway. It rejects with what stayed unrecorded. */
  async close(isForAll = false): Promise<void> {
    if (this.gateway.core.isLost) return;
    this.use((core, now) => core.end(isForAll, now));
    const receipts = await this.gateway.until(() => this.use((core) => core.close(isForAll)));
    this.gateway.leave(this.#id);
    if (receipts.length > 0) throw new UnrecordedError(receipts);
  }
}

// Signs and journals the receipts of an MCP server's transport.

import { Backlog, type Fail } from "./backlog.js";
import { type Core, Held, hold } from "./core.js";
import { VitniError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import type { Key } from "./key.js";
import { randomKey } from "./random.js";

type OnReceipt = ((signed: string) => unknown) | undefined;

/** What the transports of one key have in common, since over HTTP each may last for one request. */
interface Shared {
  backlog: Backlog;
  unfinished: Set<Promise<unknown>>;
  relay?: Held<glue.Relay>;
  /** That of whoever is retrying. The key that failed may need a request that is over. */
  keyForRetries?: Key | undefined;
}

/** By public key, since a server may make its `Performer` anew for each request. */
const allShared = new Map<string, Shared>();

export class Recorder {
  readonly #key: Key;
  readonly #onReceipt: OnReceipt;
  readonly #shared: Shared;

  constructor(key: Key, onReceipt: OnReceipt) {
    const name = JSON.stringify([key.performerId, key.kid, key.publicJwk]);
    const shared: Shared = allShared.get(name) ?? { backlog: new Backlog(), unfinished: new Set() };
    allShared.set(name, shared);
    [this.#key, this.#onReceipt, this.#shared] = [key, onReceipt, shared];
  }

  /** Whether no receipt is waiting for another try. */
  get isEmpty(): boolean {
    return this.#shared.backlog.isEmpty;
  }

  async retry(fail: Fail, how: "retry" | "retryAll" = "retry"): Promise<void> {
    this.#shared.keyForRetries = this.#key;
    await this.#shared.backlog[how](fail);
    if (this.isEmpty) this.#shared.keyForRetries = undefined;
  }

  makeRelay(core: Core): glue.Relay {
    return core.Relay.signing(this.#key.handle(), randomKey());
  }

  sharedRelay(): Held<glue.Relay> {
    const shared = this.#shared;
    if (!shared.relay || shared.relay.isLost) shared.relay = hold((core) => this.makeRelay(core));
    shared.relay.use((relay) => relay.withhold_key(this.#key.handle()));
    return shared.relay;
  }

  /** Never rejects: the action has happened, so its result is delivered whatever goes wrong. */
  recordAll(step: Held<glue.Step>, fail: Fail): Promise<string[]> {
    const drafts = step.use((it) => it.drafts()).map((draft) => new Held(draft));
    const recordEach = async () => {
      const receipts: string[] = [];
      for (const draft of drafts) receipts.push(await this.#record(draft, fail));
      return receipts;
    };
    const recording = recordEach().finally(() => this.#shared.unfinished.delete(recording));
    this.#shared.unfinished.add(recording);
    return recording;
  }

  /** Ends what is open in the shared relay, and waits for every receipt that is on its way. */
  async closeCalls(): Promise<void> {
    let cause: unknown;
    const fail: Fail = (error) => (cause = error);
    const step = new Held(this.sharedRelay().use((relay) => relay.cancel_all(Date.now())));
    await Promise.all([...this.#shared.unfinished, this.recordAll(step, fail)]);
    step.free();
    await this.retry(fail, "retryAll");
    if (!this.isEmpty) throw new Error("vitni: some receipts are not recorded", { cause });
  }

  /** Signs and journals a receipt, now or from the backlog. Gives "" if it is not signed now. */
  async #record(draft: Held<glue.Draft>, fail: Fail): Promise<string> {
    const isAttached = !draft.isLost && draft.use((it) => it.is_attached());
    let isLate = false;
    let signed: string | undefined;
    await this.#shared.backlog.write(async () => {
      signed ??= await sign(draft, (isLate && this.#shared.keyForRetries) || this.#key, fail);
      if (!signed) return;
      if (this.#onReceipt) await this.#onReceipt(signed);
      else if (isLate || !isAttached) console.warn(`vitni: there is no onReceipt for ${signed}`);
    }, fail);
    isLate = true;
    return signed ?? "";
  }
}

/** Throws if the signer fails. Gives "" for a receipt that no later try could sign either. */
async function sign(draft: Held<glue.Draft>, key: Key, fail: Fail): Promise<string> {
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

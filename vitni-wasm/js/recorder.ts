// Signs and journals the receipts of one performer's MCP transports.

import { Backlog, type Fail } from "./backlog.js";
import { type Core, Held, hold } from "./core.js";
import { VitniError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import type { Key } from "./key.js";
import { randomKey } from "./random.js";

type OnReceipt = ((signed: string) => unknown) | undefined;

/** By public key, since a server may make its `Performer` anew for each request. */
const recorders = new Map<string, Recorder>();

/** A performer's transports share one, since over HTTP each may last for a single request. */
export class Recorder {
  readonly backlog = new Backlog();
  /** The latest, since an earlier one may have needed a request that is over. */
  #key: Key;
  #shared: Held<glue.Relay> | undefined;
  readonly #unfinished = new Set<Promise<unknown>>();

  private constructor(key: Key) {
    this.#key = key;
  }

  static of(key: Key): Recorder {
    const name = JSON.stringify([key.performerId, key.kid, key.publicJwk]);
    const recorder = recorders.get(name) ?? new Recorder(key);
    recorders.set(name, recorder);
    recorder.#key = key;
    return recorder;
  }

  makeRelay(core: Core): glue.Relay {
    return core.Relay.signing(this.#key.handle(), randomKey());
  }

  sharedRelay(): Held<glue.Relay> {
    if (!this.#shared || this.#shared.isLost) this.#shared = hold((core) => this.makeRelay(core));
    return this.#shared;
  }

  /** Never rejects: the action has happened, so its result is delivered whatever goes wrong. */
  recordAll(step: Held<glue.Step>, onReceipt: OnReceipt, fail: Fail): Promise<string[]> {
    const drafts = step.use((it) => it.drafts()).map((draft) => new Held(draft));
    const recordEach = async () => {
      const receipts: string[] = [];
      for (const draft of drafts) receipts.push(await this.#record(draft, onReceipt, fail));
      return receipts;
    };
    const recording = recordEach().finally(() => this.#unfinished.delete(recording));
    this.#unfinished.add(recording);
    return recording;
  }

  /** Ends the shared relay's tasks, and waits for every receipt that is on its way. */
  async closeTasks(onReceipt: OnReceipt): Promise<void> {
    let cause: unknown;
    const fail: Fail = (error) => (cause = error);
    const step = new Held(this.sharedRelay().use((relay) => relay.close_tasks(Date.now())));
    await Promise.all([...this.#unfinished, this.recordAll(step, onReceipt, fail)]);
    step.free();
    await this.backlog.retry(fail);
    if (!this.backlog.isEmpty) throw new Error("vitni: some receipts are not recorded", { cause });
  }

  /** Signs and journals a receipt, now or from the backlog. Gives "" if it is not signed now. */
  async #record(draft: Held<glue.Draft>, onReceipt: OnReceipt, fail: Fail): Promise<string> {
    let goesInResult = !draft.isLost && draft.use((it) => it.is_attached());
    let signed: string | undefined;
    await this.backlog.write(async () => {
      signed ??= await this.#sign(draft, fail);
      if (!signed) return;
      if (onReceipt) await onReceipt(signed);
      else if (!goesInResult) console.warn(`vitni: there is no onReceipt for ${signed}`);
    }, fail);
    goesInResult = false;
    return signed ?? "";
  }

  /** Throws if the signer fails. Gives "" for a receipt that no later try could sign either. */
  async #sign(draft: Held<glue.Draft>, fail: Fail): Promise<string> {
    let signed = "";
    try {
      signed = await this.#key.signAsync((handle) => draft.use((it) => it.prepare(handle)));
    } catch (error) {
      if (!(error instanceof VitniError && error.code === "too_large")) throw error;
      fail(error);
    }
    draft.free();
    return signed;
  }
}

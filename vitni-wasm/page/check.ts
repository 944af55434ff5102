// One check of the loaded items, on all cores. A new check stops the one before it.

import type { Item, Note, Role } from "./items.js";
import type { FileCount, NamedBlob, Settings, Share, Summary } from "./model.js";
import { Thread } from "./thread.js";
import { count, grouped } from "./words.js";

export type Demands = Omit<Settings, "keyring" | "trust" | "proofs">;
/** Is told how much has been verified, from 0 to 1. */
type Progress = (done: number) => void;
type Loaded = NamedBlob & { item: Item };

/** Each worker has its own copy of the key tables, and of a bundle while it reads one. */
const MAX_WORKERS = 8;
const MIN_BYTES_PER_WORKER = 256 << 10;
const MAX_KEYRING_BYTES = 16 << 20;

export class Check {
  /** The worker that keeps the outcome, and answers questions about it. */
  readonly keeper = new Thread();
  readonly notes = new Map<Item, Note>();
  #checkers: Thread[] = [];

  stop(): void {
    for (const thread of [this.keeper, ...this.#checkers]) thread.stop();
  }

  /** Fails, with words for the user, if nothing can be checked. */
  async run(items: Item[], demands: Demands, onProgress: Progress): Promise<Summary> {
    const having = (role: Role) => items.filter((item) => item.role === role);
    const loaded = await this.#loadReceipts(having("receipts"));
    const isProof = ({ name }: Loaded) => name.toLowerCase().endsWith(".tlog-proof");
    const [proofs, files] = [loaded.filter(isProof), loaded.filter((file) => !isProof(file))];
    for (const { item } of proofs) this.notes.set(item, { text: "1 proof", tone: "plain" });

    const keyring = await only(having("keyring"), "keyring");
    const trust = await only(having("trust"), "file of trusted logs");
    if (!keyring) {
      for (const file of files) await this.#noteKeys(file);
      throw new Error("Add a keyring. A receipt cannot vouch for its own key.");
    }
    if (!trust && demands.witnesses > 0)
      throw new Error("Witnesses are demanded, but no log or witness is trusted. Add their vkeys.");
    const settings = { ...demands, keyring, trust, proofs: proofs.map(withoutItem) };
    const summary = await this.#audit(settings, files, onProgress);

    for (const item of [...having("keyring"), ...having("trust")]) {
      const keys = item.role === "keyring" ? summary.keys : summary.log_keys;
      this.notes.set(item, { text: count(keys, "key"), tone: "plain" });
    }
    for (const [at, file] of files.entries()) {
      this.notes.set(file.item, noteOf(summary.files[at]!));
      if (summary.files[at]!.foreign) await this.#noteKeys(file);
    }
    if (having("receipts").length === 0) throw new Error("Add some receipts.");
    if (summary.totals.receipts + summary.left_out === 0)
      throw new Error("There are no receipts in what is loaded.");
    return summary;
  }

  /** The items that can be read, but for a folder's side files. Each of the others gets a note. */
  async #loadReceipts(items: Item[]): Promise<Loaded[]> {
    const paths = items.map((item) => item.name);
    const [areSideFiles, loaded] = [await this.keeper.ask("areSideFiles", paths), [] as Loaded[]];
    for (const [at, item] of items.entries()) {
      try {
        if (!areSideFiles[at]) loaded.push({ item, name: item.name, blob: await item.read() });
        else this.notes.set(item, { text: "left out: a journal’s side file", tone: "left" });
      } catch (error) {
        this.notes.set(item, { text: (error as Error).message, tone: "invalid" });
      }
    }
    return loaded;
  }

  async #audit(settings: Settings, files: Loaded[], onProgress: Progress): Promise<Summary> {
    const [names, blobs] = [files.map((file) => file.name), files.map((file) => file.blob)];
    await this.keeper.ask("open", settings, names);
    const size = blobs.reduce((sum, blob) => sum + blob.size, 0);
    const wanted = Math.min(
      navigator.hardwareConcurrency,
      size / MIN_BYTES_PER_WORKER,
      MAX_WORKERS,
    );
    const length = Math.ceil(wanted) || 1;
    this.#checkers = Array.from({ length }, () => new Thread());
    const verify = (checker: Thread, turn: number) =>
      new Promise<Share>((resolve, reject) => {
        checker.onBatch = ({ number, batch, done }) =>
          this.keeper.ask("add", number, batch).then(() => onProgress(done / size), reject);
        checker.ask("verify", settings, blobs, turn, length).then(resolve, reject);
      });
    try {
      return await this.keeper.ask(
        "finish",
        settings,
        await Promise.all(this.#checkers.map(verify)),
      );
    } finally {
      for (const checker of this.#checkers) checker.stop();
    }
  }

  /** Says so if a file among the receipts holds keys. */
  async #noteKeys({ item, blob }: Loaded): Promise<void> {
    if (blob.size > MAX_KEYRING_BYTES) return;
    const trueRole = (await this.keeper.ask("roleOf", blob)) as Role | undefined;
    const what = trueRole === "keyring" ? "a keyring" : "a list of logs";
    const text = `${what}, which is not trusted since it came among the receipts`;
    if (trueRole) this.notes.set(item, { text, tone: "left", trueRole });
  }
}

/** The file that went unread might be the one that revokes a key, so there may be only one. */
async function only([item, ...others]: Item[], what: string): Promise<NamedBlob | undefined> {
  if (others.length > 0) throw new Error(`Give one ${what}, not several. Remove the others.`);
  return item && { name: item.name, blob: await item.read() };
}

function withoutItem({ name, blob }: Loaded): NamedBlob {
  return { name, blob };
}

function noteOf({ receipts, rejected, foreign }: FileCount): Note {
  if (foreign) return { text: `no receipts: ${foreign}`, tone: "invalid" };
  if (receipts + rejected === 0) return { text: "the file is empty", tone: "left" };
  const faults = rejected > 0 ? `; ${grouped(rejected)} rejected` : "";
  return { text: count(receipts, "receipt") + faults, tone: "plain" };
}

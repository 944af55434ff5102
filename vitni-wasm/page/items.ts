// The one list of everything that is loaded. The verdict is always derived from this list.

import { element, fill, find } from "./dom.js";
import type { NamedBlob } from "./model.js";
import { readText } from "./read.js";

export type Role = "receipts" | "keyring" | "trust";

export interface Item {
  name: string;
  role: Role;
  /** The content as UTF-8. */
  read(): Promise<Blob>;
  isReplacement: boolean;
}

/** What a check found out about an item. */
export interface Note {
  text: string;
  tone: "plain" | "left" | "invalid";
  /** What an item among the receipts really is. It is trusted only if the user says so. */
  trueRole?: Role;
}

const LABELS: Record<Role, string> = { receipts: "Receipts", keyring: "Keyring", trust: "Logs" };

export class Items {
  all: Item[] = [];
  readonly #onChange: () => void;
  #pastes = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Receipts join those before them, but for an earlier copy of the same file. Keys replace keys. */
  add(role: Role, files: NamedBlob[]): void {
    const before = new Set(this.all.filter((it) => it.role === role).map((it) => it.name));
    const names = new Set<string>();
    const added = files.map((file) => {
      // A verdict finds its file by name, so no two may share one.
      let name = file.name;
      for (let number = 2; names.has(name); number++) name = `(${number}) ${file.name}`;
      names.add(name);
      return { name, role, read: reader(role, file), isReplacement: before.has(name) };
    });
    const isReplaced = (item: Item) =>
      item.role === role && (role !== "receipts" || names.has(item.name));
    this.all = [...this.all.filter((item) => !isReplaced(item)), ...added];
    this.#onChange();
  }

  paste(role: Role, text: string): void {
    this.add(role, [{ name: `Pasted text ${++this.#pastes}`, blob: new Blob([text]) }]);
  }

  /** Empties the list, and tells nobody. */
  clear(): void {
    [this.all, this.#pastes] = [[], 0];
  }

  draw(notes = new Map<Item, Note>()): void {
    const list = fill(find("#items"));
    for (const item of this.all) list.append(this.#drawItem(item, notes.get(item)));
  }

  #drawItem(item: Item, note?: Note): HTMLElement {
    const remove = element("button.remove", "Remove");
    remove.ariaLabel = `Remove ${item.name}`;
    remove.onclick = () => {
      this.all = this.all.filter((other) => other !== item);
      this.#onChange();
    };
    const trueRole = note?.trueRole;
    const trust = trueRole && element("button.trust", "Trust it");
    if (trust) {
      trust.onclick = () => {
        this.all = this.all.filter((other) => other.role !== trueRole);
        item.role = trueRole;
        this.#onChange();
      };
    }
    const remarks = [note?.text, item.isReplacement && "replaces an earlier copy"].filter(Boolean);
    return element(
      `li.${note?.tone ?? "plain"}`,
      element("span.role", LABELS[trueRole ?? item.role]),
      element("div", element("bdi", item.name), element("span.count", remarks.join("; "))),
      trust,
      remove,
    );
  }
}

/** Keys are read again for each check, since a copy would trust a key that has since been revoked. */
function reader(role: Role, file: NamedBlob): () => Promise<Blob> {
  if (role !== "receipts") return () => readText(file);
  const text = readText(file);
  // The check reports the failure.
  text.catch(() => {});
  return () => text;
}

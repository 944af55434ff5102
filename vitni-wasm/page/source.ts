// One of the page's inputs: text in a box, and files.

import { fill, find, onFiles } from "./dom.js";

/** A text box is slow with more than this, so a longer paste is kept as a file. */
const MAX_PASTED = 200_000;

export class Source {
  readonly #text: HTMLTextAreaElement;
  readonly #names: HTMLElement;
  #files: File[] = [];
  /** Whether the text is the sample's, which nothing is added to. */
  #isSample = false;

  /**
   * `onChange` is told whether the input is complete, as it is after a drop or a paste. With
   * `adds`, new input joins what is there, and otherwise it replaces it.
   */
  constructor(zone: HTMLElement, onChange: (isComplete: boolean) => void, adds = false) {
    this.#text = find("textarea", zone);
    this.#names = find(".files span", zone);
    const take = async (files: File[]) => {
      if (!adds || this.#isSample) this.set("");
      onChange(false);
      // A copy of a keyring would go on trusting a key that has since been revoked in the file.
      for (const file of files) this.#add(adds ? await asItIsNow(file) : file);
      onChange(true);
    };
    onFiles(zone, take);
    this.#text.onpaste = (event) => {
      const pasted = event.clipboardData?.getData("text") ?? "";
      if (pasted.length <= MAX_PASTED) return;
      event.preventDefault();
      take([new File([pasted], "pasted text")]);
    };
    this.#text.oninput = (event) => {
      this.#isSample = false;
      if (!adds) this.#show([]);
      onChange((event as InputEvent).inputType === "insertFromPaste");
    };
  }

  /** Puts the sample's text, or none, in place of everything. */
  set(text: string): void {
    [this.#text.value, this.#isSample] = [text, text !== ""];
    this.#show([]);
  }

  /** The text as a file called `name`, and the files. */
  files(name: string): File[] {
    const typed = this.#text.value.trim() ? [new File([this.#text.value], name)] : [];
    return [...typed, ...this.#files];
  }

  /** A verdict finds its file by name, so no two may share one. */
  #add(file: File): void {
    const isTaken = this.#files.some(({ name }) => name === file.name);
    const name = isTaken ? `(${this.#files.length + 1}) ${file.name}` : file.name;
    this.#show([...this.#files, new File([file], name)]);
  }

  #show(files: File[]): void {
    this.#files = files;
    fill(this.#names, files.map((file) => file.name).join(", "));
  }
}

/** A browser cannot read a file again once it has changed. If it cannot now, verifying says so. */
function asItIsNow(file: File): Promise<File> {
  return file.arrayBuffer().then(
    (bytes) => new File([bytes], file.name),
    () => file,
  );
}

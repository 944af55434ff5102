// One of the page's inputs: either text in a box, or files.

import { fill, find, onFiles } from "./dom.js";

/** A text box is slow with more than this, so a longer paste is kept as a file. */
const MAX_PASTED = 200_000;

export class Source {
  readonly #text: HTMLTextAreaElement;
  readonly #names: HTMLElement;
  #files: File[] = [];

  /**
   * `onChange` is told whether the input is complete, as it is after a drop or a paste. If `adds`
   * says so, new files join what is there, and otherwise they replace it.
   */
  constructor(zone: HTMLElement, onChange: (isComplete: boolean) => void, adds = () => false) {
    this.#text = find("textarea", zone);
    this.#names = find(".files span", zone);
    const take = (files: File[]) => {
      this.set("", [...(adds() ? this.files("pasted") : []), ...files]);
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
      this.#files = [];
      fill(this.#names);
      onChange((event as InputEvent).inputType === "insertFromPaste");
    };
  }

  set(text: string, files: File[] = []): void {
    this.#text.value = text;
    this.#files = files;
    fill(this.#names, files.map((file) => file.name).join(", "));
  }

  /** The files, or the text as one file called `name`. */
  files(name: string): File[] {
    return this.#text.value.trim() ? [new File([this.#text.value], name)] : this.#files;
  }
}

// A list box of any length that draws only the rows in sight.

import { ask } from "./ask.js";
import { element } from "./dom.js";
import type { Row, View } from "./model.js";
import { ROW_HEIGHT, drawRow } from "./rows.js";

/** Browsers cap an element's height. Past this, a pixel of scrolling passes more than one of rows. */
const MAX_HEIGHT = 8_000_000;

export class List {
  readonly #box: HTMLElement;
  readonly #space = element("div.space");
  readonly #onSelect: (row: Row, isOpened: boolean) => void;
  #view: View = "trees";
  #length = 0;
  #selected = -1;
  #drawing = 0;

  /** `isOpened` is true for a click or Enter, and false for the arrow keys. */
  constructor(box: HTMLElement, onSelect: (row: Row, isOpened: boolean) => void) {
    this.#box = box;
    this.#onSelect = onSelect;
    Object.assign(box, { role: "listbox", tabIndex: 0 });
    box.append(this.#space);
    box.onscroll = () => this.#draw();
    box.onkeydown = (event) => this.#onKey(event);
    box.onclick = ({ target }) => {
      const row = (target as Element).closest("[role=option]");
      if (row) this.select(Number(row.ariaPosInSet) - 1, true);
    };
    new ResizeObserver(() => this.#draw()).observe(box);
  }

  show(view: View, length: number): void {
    [this.#view, this.#length, this.#selected] = [view, length, -1];
    this.#space.replaceChildren();
    this.#space.style.height = `${Math.min(length * ROW_HEIGHT, MAX_HEIGHT)}px`;
    this.#box.scrollTop = 0;
    this.#draw();
  }

  deselect(): void {
    this.#selected = -1;
    this.#draw();
  }

  async select(index: number, isOpened = false): Promise<void> {
    const chosen = (this.#selected = Math.max(0, Math.min(index, this.#length - 1)));
    const [top, scale] = [chosen * ROW_HEIGHT, this.#scale()];
    const lowest = top + ROW_HEIGHT - this.#box.clientHeight;
    this.#box.scrollTop = Math.min(Math.max(this.#box.scrollTop * scale, lowest), top) / scale;
    this.#draw();
    const [row] = await ask("rows", this.#view, chosen, chosen + 1);
    if (row && chosen === this.#selected) this.#onSelect(row, isOpened);
  }

  #scale(): number {
    const [full, shown] = [this.#length * ROW_HEIGHT, this.#box.clientHeight];
    return full > MAX_HEIGHT ? (full - shown) / (MAX_HEIGHT - shown) : 1;
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
      Enter: 0,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.select(this.#selected + step, event.key === "Enter");
  }

  async #draw(): Promise<void> {
    const drawing = ++this.#drawing;
    const { scrollTop, clientHeight, id } = this.#box;
    const offset = scrollTop * this.#scale();
    const from = Math.max(Math.floor(offset / ROW_HEIGHT) - 5, 0);
    const to = Math.min(Math.ceil((offset + clientHeight) / ROW_HEIGHT) + 5, this.#length);
    const rows = await ask("rows", this.#view, from, to);
    if (drawing !== this.#drawing) return;
    const options = rows.map((row, at) => {
      const [index, option] = [from + at, drawRow(row)];
      Object.assign(option, { id: `${id}-${index}`, role: "option" });
      option.ariaSelected = String(index === this.#selected);
      option.ariaPosInSet = String(index + 1);
      option.ariaSetSize = String(this.#length);
      option.style.top = `${index * ROW_HEIGHT - offset + scrollTop}px`;
      option.style.height = `${ROW_HEIGHT}px`;
      return option;
    });
    this.#space.replaceChildren(...options);
    this.#box.setAttribute(
      "aria-activedescendant",
      this.#selected < 0 ? "" : `${id}-${this.#selected}`,
    );
  }
}

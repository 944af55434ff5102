// A list box of any length that draws only the rows in sight.

import { element, narrow } from "./dom.js";
import { rowHeight } from "./rows.js";

/** Browsers cap an element's height. Past this, a pixel of scrolling passes more than one of rows. */
const MAX_HEIGHT = 8_000_000;

export interface Source<Row> {
  fetch(from: number, to: number): Promise<Row[]>;
  draw(row: Row): HTMLElement;
  /** `isOpened` is true for a click or Enter, and false for the arrow keys. */
  onSelect(row: Row, isOpened: boolean): void;
}

export class List<Row> {
  readonly #box: HTMLElement;
  readonly #source: Source<Row>;
  readonly #space = element("div.space");
  readonly #redraw = () => this.#draw();
  readonly #resizes = new ResizeObserver(this.#redraw);
  #length = 0;
  #selected = -1;
  #drawing = 0;
  /** Counts choices, so that only the latest is acted on when its row arrives. */
  #choices = 0;
  /** A browser forgets how far a box was scrolled while the box is hidden. */
  #scrollTop = 0;

  constructor(box: HTMLElement, source: Source<Row>) {
    [this.#box, this.#source] = [box, source];
    Object.assign(box, { role: "listbox", tabIndex: 0 });
    box.replaceChildren(this.#space);
    box.onscroll = this.#redraw;
    box.onkeydown = (event) => this.#onKey(event);
    box.onclick = ({ target }) => {
      const row = (target as Element).closest("[role=option]");
      if (row) this.select(Number(row.ariaPosInSet) - 1, true);
    };
    this.#resizes.observe(box);
    narrow.addEventListener("change", this.#redraw);
  }

  close(): void {
    this.#resizes.disconnect();
    narrow.removeEventListener("change", this.#redraw);
  }

  /** Starts again from the top, with other rows. */
  reset(length: number): void {
    [this.#length, this.#selected, this.#scrollTop] = [length, -1, 0];
    this.#choices++;
    this.resume();
  }

  /** Notes how far the list is scrolled, before it is hidden. */
  pause(): void {
    this.#scrollTop = this.#box.scrollTop;
  }

  /** Scrolls back to where the list was, once it is shown again. */
  resume(): void {
    this.#fit();
    this.#box.scrollTop = this.#scrollTop;
    this.#draw();
  }

  /** Marks a row as the selected one, or none. With `reveals`, a new one is brought into sight. */
  mark(index = -1, reveals = false): void {
    if (reveals && index >= 0 && index !== this.#selected) this.#reveal(index);
    this.#selected = index;
    this.#draw();
  }

  async select(index: number, isOpened = false): Promise<void> {
    const chosen = Math.max(0, Math.min(index, this.#length - 1));
    this.#reveal(chosen);
    this.mark(chosen);
    const choice = ++this.#choices;
    const [row] = await this.#source.fetch(chosen, chosen + 1);
    if (!row || choice !== this.#choices) return;
    // The answer to an earlier question may have marked another row meanwhile.
    if (this.#selected !== chosen) this.mark(chosen);
    this.#source.onSelect(row, isOpened);
  }

  #reveal(index: number): void {
    const [top, scale] = [index * rowHeight(), this.#scale()];
    const lowest = top + rowHeight() - this.#box.clientHeight;
    this.#box.scrollTop = Math.min(Math.max(this.#box.scrollTop * scale, lowest), top) / scale;
  }

  #fit(): void {
    this.#space.style.height = `${Math.min(this.#length * rowHeight(), MAX_HEIGHT)}px`;
  }

  #scale(): number {
    const [full, shown] = [this.#length * rowHeight(), this.#box.clientHeight];
    return full > MAX_HEIGHT ? (full - shown) / (MAX_HEIGHT - shown) : 1;
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(this.#box.clientHeight / rowHeight());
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
    const [drawing, height] = [++this.#drawing, rowHeight()];
    const { scrollTop, clientHeight, id } = this.#box;
    const offset = scrollTop * this.#scale();
    const from = Math.max(Math.floor(offset / height) - 5, 0);
    const to = Math.min(Math.ceil((offset + clientHeight) / height) + 5, this.#length);
    const rows = await this.#source.fetch(from, to);
    if (drawing !== this.#drawing) return;
    const options = rows.map((row, at) => {
      const [index, option] = [from + at, this.#source.draw(row)];
      Object.assign(option, { id: `${id}-${index}`, role: "option" });
      option.ariaSelected = String(index === this.#selected);
      option.ariaPosInSet = String(index + 1);
      option.ariaSetSize = String(this.#length);
      option.style.top = `${index * height - offset + scrollTop}px`;
      option.style.height = `${height}px`;
      return option;
    });
    this.#fit();
    this.#space.replaceChildren(...options);
    const active = this.#selected < 0 ? "" : `${id}-${this.#selected}`;
    this.#box.setAttribute("aria-activedescendant", active);
  }
}

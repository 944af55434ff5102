// Builds elements. Text only ever becomes a text node, so nothing in a receipt can be markup.

export type Child = Node | string | false | null | undefined;

/** Characters that could hide or reorder the text around them. */
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
/** What a joiner is ordinary text after: an emoji, or a letter of a script that is spelled with them. */
const JOINS =
  /(?:\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?|[\p{sc=Arabic}\p{sc=Syriac}\p{sc=Mongolian}\u0900-\u0dff\u1000-\u109f\u1780-\u17ff]\p{M}*)$/u;
const MAX_SHOWN = 4000;
/** A name that is too long for its row keeps this many characters of its end. */
const NAME_END = 12;

/** Below this width the page is one column, as `style/narrow.css` has it. */
export const narrow = matchMedia("(max-width: 860px)");

function escaped(text: string): string {
  return text.replace(UNSAFE, (unsafe, at: number) => {
    const isJoiner = unsafe === "\u200c" || unsafe === "\u200d";
    if (isJoiner && JOINS.test(text.slice(Math.max(at - 6, 0), at))) return unsafe;
    return `\\u{${unsafe.codePointAt(0)?.toString(16)}}`;
  });
}

function visible(text: string): string {
  return escaped(text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}… (cut short)` : text);
}

export function fill<E extends Element>(parent: E, ...children: Child[]): E {
  const present = children.filter((child) => child) as (Node | string)[];
  parent.replaceChildren(
    ...present.map((child) => (typeof child === "string" ? visible(child) : child)),
  );
  return parent;
}

/** `element("p.note", "text")`. */
export function element(tagAndClasses: string, ...children: Child[]): HTMLElement {
  const [tag = "", ...classes] = tagAndClasses.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  return fill(made, ...children);
}

/** Long text, with its lines and tabs. */
export function block(text: string): HTMLElement {
  const made = Object.assign(element("pre"), { tabIndex: 0 });
  made.textContent = text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, escaped);
  return made;
}

/** A name on one line. It is cut in its middle, since long names tend to differ at their ends. */
export function oneLine(classes: string, text: string): HTMLElement {
  const shown = visible(text);
  const letters = shown.length > 2 * NAME_END ? [...new Intl.Segmenter().segment(shown)] : [];
  const end = letters.at(-NAME_END)?.index ?? shown.length;
  // A cut within a word would part letters that some scripts join.
  const cut = Math.max(end, shown.indexOf(" ", end));
  const made = element(`div.line.${classes}`, element("span"), element("span"));
  [made.firstChild!.textContent, made.lastChild!.textContent] = [
    shown.slice(0, cut),
    shown.slice(cut),
  ];
  return Object.assign(made, { title: shown, dir: "auto" });
}

export function svg(tag: string, attributes: Record<string, string | number>): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

export function find<E extends HTMLElement = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): E {
  return within.querySelector<E>(selector)!;
}

export function findAll<E extends HTMLElement = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): E[] {
  return [...within.querySelectorAll<E>(selector)];
}

/** Takes the files that are chosen with each file input in `zone`, by the button before it. */
export function onChoose(zone: HTMLElement, take: (files: File[]) => void): void {
  for (const input of findAll<HTMLInputElement>("input[type=file]", zone)) {
    (input.previousElementSibling as HTMLElement).onclick = () => input.click();
    input.onchange = () => {
      if (input.files?.length) take([...input.files]);
      // So that choosing the same file again is a change.
      input.value = "";
    };
  }
}

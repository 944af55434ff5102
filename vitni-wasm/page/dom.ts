// Builds elements. Text only ever becomes a text node, so nothing in a receipt can be markup.

export type Child = Node | string | false | null | undefined;

/** Characters that could hide or reorder the text around them. */
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const MAX_SHOWN = 4000;

function visible(text: string): string {
  const shown = text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}… (cut short)` : text;
  return shown.replace(UNSAFE, (unsafe) => `\\u{${unsafe.codePointAt(0)?.toString(16)}}`);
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

/** Takes the files that are dropped on `zone`, or chosen with its button and file input. */
export function onFiles(zone: HTMLElement, take: (files: File[]) => void): void {
  const input = find<HTMLInputElement>("input[type=file]", zone);
  find("button", zone).onclick = () => input.click();
  input.onchange = () => {
    if (input.files?.length) take([...input.files]);
    // So that choosing the same file again is a change.
    input.value = "";
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (dataTransfer?.files.length) take([...dataTransfer.files]);
  };
}

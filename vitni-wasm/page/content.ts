// The request and the result that a receipt was compared with, as text.

import { type Child, block, element } from "./dom.js";
import type { Content } from "./model.js";
import { grouped } from "./words.js";

const HEADINGS = { inputs: "Request", answers: "A person’s answers", outputs: "Result" };

export function contents(all: Content[]): Child[] {
  return all.flatMap(([kind, text, bytes]) => {
    const spoken = kind !== "answers" && textParts(text);
    const isCut = new Blob([text]).size < bytes;
    return [
      element("h3", HEADINGS[kind]),
      block(spoken || text),
      spoken && element("details", element("summary", "All of it, as JSON"), block(text)),
      isCut &&
        element("p.note", `That is the beginning. All ${grouped(bytes)} bytes were compared.`),
    ];
  });
}

/** The text in an MCP result or an A2A message or artifact, without the JSON around it. */
function textParts(json: string): string {
  try {
    const { content, parts } = JSON.parse(json);
    const texts = (content ?? parts).map((part: { text?: unknown }) => part.text);
    return texts.filter((text: unknown) => typeof text === "string").join("\n\n");
  } catch {
    return "";
  }
}

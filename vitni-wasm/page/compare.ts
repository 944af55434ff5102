// Compares a file of the user's with the request or the result that a receipt names.

import type { ValidVerdict } from "../js/generated.js";
import { element, onChoose } from "./dom.js";
import { readText, snapshot } from "./read.js";
import type { Thread } from "./thread.js";
import { explain } from "./words.js";

type Side = "inputs" | "outputs";

interface Receipt {
  keeper: Thread;
  row: number;
  verdict: ValidVerdict;
}

export interface Compared {
  tone: "valid" | "invalid" | "left";
  text: string;
}

const NOUNS: Record<Side, string> = { inputs: "request", outputs: "result" };
/** The caveats that say which parts of a matching result no receipt covers. */
const UNCOVERED = ["meta_not_covered", "only_parts_covered"];

/** The box that takes a file, and tells how the last one came out. */
export function comparison(
  receipt: Receipt,
  side: Side,
  last: Compared | undefined,
  onCompared: (compared: Compared) => void,
): HTMLElement {
  const isMatch = last?.tone === "valid" && side === "outputs";
  const caveats = receipt.verdict.caveats.filter((code) => isMatch && UNCOVERED.includes(code));
  const outcome = element(`p.${last?.tone ?? "plain"}`, last?.text ?? "or drop it here");
  const zone = element(
    `div.comparison.${side}`,
    element("button", `Compare a ${NOUNS[side]}…`),
    Object.assign(element("input"), { type: "file", hidden: true }),
    Object.assign(outcome, { role: "status" }),
    ...caveats.map((code) => element("p.left", `${explain(code).title}.`)),
  );
  const take = async ([file]: File[]) => file && onCompared(await compare(receipt, side, file));
  onChoose(zone, take);
  zone.ondrop = (event) => {
    event.preventDefault();
    take([...(event.dataTransfer?.files ?? [])]);
  };
  return zone;
}

async function compare(
  { keeper, row, verdict }: Receipt,
  side: Side,
  file: File,
): Promise<Compared> {
  const [{ name }, signed] = [file, `the ${NOUNS[side]} that the performer signed for`];
  // A local program's content is its bytes, whatever their encoding.
  const read = verdict.method.startsWith("local:") ? snapshot : readText;
  const [word, why] = await read({ name, blob: file })
    .then((blob) => keeper.ask("compare", row, side === "outputs", blob))
    .catch((error: Error) => ["impossible", error.message] as const);
  switch (word) {
    case "same":
      return { tone: "valid", text: `✓ ${name} is ${signed}.` };
    case "inside":
      return { tone: "valid", text: `✓ ${name} holds ${signed}. The rest of it was not compared.` };
    case "different":
      return { tone: "invalid", text: `✕ ${name} is not ${signed} (${why}).` };
    case "impossible":
      return { tone: "left", text: `${name} could not be compared: ${why}` };
  }
}

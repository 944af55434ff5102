// The built-in sample, and the ways of tampering with it. `sample/make.ts` wrote its receipts.

import story from "./sample/story.json" with { type: "json" };

export type Tampering = "none" | "result" | "cost" | "remove";

export const SAMPLE_KEYRING = JSON.stringify(story.keyring);

const payloadOf = (signed: string) =>
  atob(signed.split(".")[1]!.replaceAll("-", "+").replaceAll("_", "/"));

/** Rewrites the cost inside a receipt, and keeps the old signature. */
function lowerCost(signed: string): string {
  const [header, , signature] = signed.split(".");
  const payload = btoa(payloadOf(signed).replace('"300000"', '"3000"'));
  const encoded = payload.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return [header, encoded, signature].join(".");
}

/** The sample's bundle, with something done to the payment. */
export function sample(tampering: Tampering): string {
  const bundle = structuredClone(story.bundle);
  const contents: Record<string, { text: string }> = bundle.contents;
  const payment = bundle.receipts.find((it) => payloadOf(it.signed_receipt).includes("charge_"))!;
  const { inputs_hash, outputs_hash } = JSON.parse(payloadOf(payment.signed_receipt));
  const result = contents[outputs_hash]!;
  if (tampering === "result") result.text = result.text.replace("$500.00", "$50.00");
  if (tampering === "cost") payment.signed_receipt = lowerCost(payment.signed_receipt);
  if (tampering === "remove") {
    bundle.receipts = bundle.receipts.filter((receipt) => receipt !== payment);
    for (const name of [inputs_hash, outputs_hash]) delete contents[name];
  }
  return JSON.stringify(bundle, null, 1);
}

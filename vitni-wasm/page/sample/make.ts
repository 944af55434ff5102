// Writes the page's sample, in which an agent books a trip. Its keys are thrown away.
// After scripts/build-wasm, run `npx tsx page/sample/make.ts` in vitni-wasm.

import { writeFileSync } from "node:fs";

import { type Action, Performer, decodeUnverified, generateKey, hashOf } from "vitni-wasm";

function story(): { bundle: object; keyring: object } {
  const [agent, flights, hotels, payments] = [
    "trip-agent",
    "flights",
    "hotel-agent",
    "payments",
  ].map((name) => Performer.fromKeyFile(generateKey(`${name}.example`, "key-1"))) as [
    Performer,
    Performer,
    Performer,
    Performer,
  ];
  const receipts: { signed_receipt: string }[] = [];
  const contents: Record<string, { text: string }> = {};
  const at = (millis: number) => new Date(Date.UTC(2026, 4, 28, 14, 30, 0, millis)).toISOString();

  const sign = (performer: Performer, millis: number, action: Action) => {
    const signed_receipt = performer.sign({ ...action, ts: at(millis) });
    receipts.push({ signed_receipt });
    for (const value of [action.inputs, action.outputs].filter(Boolean))
      contents[hashOf(value)] = { text: JSON.stringify(value) };
    return signed_receipt;
  };
  const start = (performer: Performer, millis: number, action: Action) =>
    sign(performer, millis, { ...action, started: true });
  const answer = (performer: Performer, millis: number, text: string, action: Action) => {
    const outputs = { content: [{ type: "text", text }] };
    return decodeUnverified(sign(performer, millis, { ...action, outputs })).receipt_id;
  };

  const trip = { method: "mcp:plan_trip", inputs: { to: "Lisbon", nights: 3 } } as const;
  const planning = start(agent, 0, { ...trip, token: "sample", requesterId: "assistant.example" });
  const search = answer(flights, 940, "3 flights found, from $212", {
    method: "mcp:search_flights",
    inputs: { to: "LIS" },
    cost: { usdMicros: 12_000, wallMs: 820 },
    parent: planning,
  });

  const stay = { method: "mcp:find_hotel", inputs: { city: "Lisbon", nights: 3 } } as const;
  const finding = start(hotels, 1020, { ...stay, parent: planning });
  const rooms = { method: "mcp:check_rooms", inputs: { area: "Alfama" }, parent: finding } as const;
  const timedOut = answer(hotels, 2600, "No answer from the hotel", {
    ...rooms,
    cost: { wallMs: 1500 },
    status: "FAILED",
    reason: "TIMEOUT",
  });
  const retried = answer(hotels, 3250, "2 rooms free", {
    ...rooms,
    cost: { usdMicros: 4000, wallMs: 610 },
  });
  const hotel = answer(hotels, 3700, "A room in Alfama, $96 a night", {
    ...stay,
    cost: { tokens: 1840, usdMicros: 27_600, wallMs: 2680 },
    finishes: finding,
    children: [timedOut, retried],
  });

  const charge = answer(payments, 4650, "Charged $500.00", {
    method: "mcp:charge_card",
    inputs: { usd: "500.00" },
    cost: { usdMicros: 300_000, wallMs: 870, railRef: "ch_sample_0001" },
    parent: planning,
  });
  answer(agent, 5400, "Booked: a flight and 3 nights in Lisbon", {
    ...trip,
    cost: { tokens: 6120, usdMicros: 91_800, wallMs: 5400 },
    finishes: planning,
    children: [search, hotel, charge],
  });

  const keyrings = [agent, flights, hotels, payments].map((performer) => performer.keyring());
  return {
    bundle: { vitni_bundle: 1, receipts, contents },
    keyring: Object.assign({}, ...keyrings),
  };
}

writeFileSync(new URL("story.json", import.meta.url), `${JSON.stringify(story(), null, 1)}\n`);

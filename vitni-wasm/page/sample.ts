// The built-in sample: an agent books a trip. Its keys are made on the spot and never saved.

import {
  type Action,
  Performer,
  attachReceipt,
  decodeUnverified,
  generateKey,
  jcsString,
} from "../js/browser.js";
import type { Tampering } from "./model.js";

function story(): { lines: string[]; keyring: string } {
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
  const lines: string[] = [];
  const at = (millis: number) => new Date(Date.UTC(2026, 4, 28, 14, 30, 0, millis)).toISOString();
  const idOf = (signed: string) => decodeUnverified(signed).receipt_id;

  const start = (performer: Performer, millis: number, action: Action) => {
    lines.push(performer.sign({ ...action, started: true, ts: at(millis) }));
    return lines.at(-1)!;
  };
  const answer = (performer: Performer, millis: number, text: string, action: Action) => {
    const outputs = { content: [{ type: "text", text }] };
    const signed = performer.sign({ ...action, outputs, ts: at(millis) });
    lines.push(JSON.stringify(attachReceipt("mcp", outputs, signed)));
    return idOf(signed);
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
  return { lines, keyring: JSON.stringify(Object.assign({}, ...keyrings), null, 2) };
}

/** Rewrites the cost inside a receipt, and keeps the old signature. */
function lowerCost(line: string): string {
  return line.replace(/eyJ[\w.-]+/, (signed) => {
    const [header, , signature] = signed.split(".");
    const payload = jcsString(decodeUnverified(signed).payload).replace('"300000"', '"3000"');
    const encoded = btoa(payload).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    return [header, encoded, signature].join(".");
  });
}

const TAMPERINGS: Record<Tampering, (line: string) => string[]> = {
  none: (line) => [line],
  result: (line) => [line.replace("$500.00", "$50.00")],
  cost: (line) => [lowerCost(line)],
  remove: () => [],
};

let told: ReturnType<typeof story> | undefined;

/** The sample, with something done to the line that records the payment. */
export function sample(tampering: Tampering): { receipts: string; keyring: string } {
  const { lines, keyring } = (told ??= story());
  const changed = lines.flatMap((line) =>
    TAMPERINGS[line.includes("Charged $") ? tampering : "none"](line),
  );
  return { receipts: changed.join("\n"), keyring };
}

import { randomBytes } from "node:crypto";

import * as vitni from "vitni-wasm";

import { type Alg, fixture, peerHash } from "./peer.ts";
import { list, race, row } from "./table.ts";

export function signing(alg: Alg): void {
  const { signer, payloads, peerSign } = fixture(alg);
  const ours = () => payloads.every((payload) => vitni.signReceipt(payload, signer));
  row(
    `\`signReceipt\`, ${alg}`,
    race(payloads.length, ours, () => payloads.every(peerSign)),
    1,
  );

  const call = (a: number) => ({
    params: { a, b: 3 },
    result: { content: [{ type: "text", text: `${a + 3}` }] },
  });
  const oursWhole = (_: object, a: number) =>
    vitni.vitniToolResult({ signer, toolName: "add", ...call(a) });
  const peerWhole = (payload: object, a: number) => {
    const { params, result } = call(a);
    const [ts, nonce] = [new Date().toISOString(), `u${randomBytes(16).toString("base64url")}`];
    return peerSign({
      ...payload,
      inputs_hash: peerHash(params),
      outputs_hash: peerHash(result),
      ts,
      nonce,
    });
  };
  const times = race(
    payloads.length,
    () => payloads.every(oursWhole),
    () => payloads.every(peerWhole),
  );
  row(`\`vitniToolResult\`, ${alg}`, times, 1);
}

export function hashing(): void {
  const shapes: Record<string, (bytes: number) => object> = {
    text: (bytes) => ({
      content: [
        {
          type: "text",
          text: list(bytes / 50, (n) => `Line ${n} of what a tool said, as it is "quoted".`).join(
            "\n",
          ),
        },
      ],
    }),
    "non-ASCII text": (bytes) => ({
      content: [
        {
          type: "text",
          text: list(bytes / 57, (n) => `${n}: Þú sérð 工具的结果, привет 🌋 „já“`).join("\n"),
        },
      ],
    }),
    objects: (bytes) => ({
      rows: list(bytes / 66, (n) => ({
        name: `item ${n}`,
        id: n,
        tags: ["a", "b"],
        active: n % 2 === 0,
      })),
    }),
    numbers: (bytes) => ({ values: list(bytes / 19, (n) => 100 * Math.sin(n)) }),
  };
  for (const [size, bytes, repeats] of [
    ["1 kB", 1e3, 1000],
    ["1 MB", 1e6, 1],
  ] as const) {
    for (const [shape, make] of Object.entries(shapes)) {
      const value = make(bytes);
      const [values, expected] = [list(repeats, () => value), peerHash(value)];
      const all = (hash: typeof peerHash) => () =>
        values.every((value) => hash(value) === expected);
      row(`\`hashOf\`, ${size} of ${shape}`, race(repeats, all(vitni.hashOf), all(peerHash)), 1);
    }
  }
}

import { randomBytes } from "node:crypto";

import * as vitni from "vitni-wasm";

import { type Alg, fixture } from "./peer.ts";
import { list, race, row, time } from "./table.ts";

export function verifying(alg: Alg, target: number, bulkTarget?: number): void {
  const { keys, receipts, peerVerify } = fixture(alg);
  const verifier = new vitni.Verifier(keys);
  const questions = receipts.map((signed_receipt) => ({ signed_receipt, keys }));
  const [peer = 0, ...ours] = race(
    receipts.length,
    () => receipts.every(peerVerify),
    () => questions.every((question) => vitni.verify(question).valid),
    () => vitni.verifyBatch({ questions }).results.every(({ valid }) => valid),
    () => receipts.every((signed) => verifier.verify(signed).valid),
    () => verifier.audit(receipts.join("\n")).valid,
  );
  const rows = [
    ["verify", target],
    ["verifyBatch", bulkTarget],
    ["Verifier.verify"],
    ["Verifier.audit"],
  ] as const;
  rows.forEach(([name, wanted], index) => row(`\`${name}\`, ${alg}`, [ours[index]!, peer], wanted));
}

function oneByOne(work: string, given: ReturnType<typeof fixture>, validCount: number): void {
  const { keys, receipts, peerVerify } = given;
  const verifier = new vitni.Verifier(keys);
  const all = (isValid: (signed: string) => boolean) => () =>
    receipts.filter(isValid).length === validCount;
  const [peer = 0, bare = 0, full = 0] = race(
    receipts.length,
    all(peerVerify),
    all((signed_receipt) => vitni.verify({ signed_receipt, keys }).valid),
    all((signed) => verifier.verify(signed).valid),
  );
  row(`\`verify\`, ${work}`, [bare, peer]);
  row(`\`Verifier.verify\`, ${work}`, [full, peer]);
}

export function manyP256Keys(): void {
  const performers = list(2000, (n) => fixture("ES256", 1, {}, `srv-${n}`));
  const keys: vitni.Registry = Object.assign({}, ...performers.map((it) => it.keys));
  const verifier = new vitni.Verifier(keys);
  const [peer = 0, bare = 0, full = 0] = race(
    performers.length,
    () => performers.every(({ receipts, peerVerify }) => peerVerify(receipts[0]!)),
    () => performers.every((it) => vitni.verify({ signed_receipt: it.receipts[0], keys }).valid),
    () => performers.every(({ receipts }) => verifier.verify(receipts[0]!).valid),
  );
  row("`verify`, ES256, 2,000 keys taking turns", [bare, peer], 0.9);
  row("`Verifier.verify`, ES256, 2,000 keys taking turns", [full, peer]);
}

export function unusualReceipts(): void {
  const steps = list(1500, (n) => ({ step: n, note: `skref ${n} í röðinni`, score: n / 7 }));
  oneByOne("100 kB of `ext`", fixture("EdDSA", 20, { ext: { "com.example/trace": steps } }), 20);

  const half = fixture("EdDSA", 500);
  const signature = half.receipts[0]!.slice(-86);
  const receipts = half.receipts.map((it, n) => (n % 2 ? it.slice(0, -86) + signature : it));
  oneByOne("half invalid", { ...half, receipts }, 250);
}

export function manyKeys(): void {
  const given = fixture("EdDSA", 500);
  const unused = list(99_999, (n) => {
    const x = randomBytes(32).toString("base64url");
    return [`srv-${n}`, { "key-1": { ...given.signer.publicJwk, x } }];
  });
  const keys: vitni.Registry = { ...given.keys, ...Object.fromEntries(unused) };
  const first = { signed_receipt: given.receipts[0], keys };
  row("`verify`, the first call with 100,000 keys", [time(() => vitni.verify(first).valid)]);
  row("`new Verifier` with 100,000 keys", [time(() => new vitni.Verifier(keys))]);
  oneByOne("one key among 100,000", { ...given, keys }, 500);

  // Each is timed once, since a key that is used again is no longer new.
  const strangers = list(1000, (n) => fixture("EdDSA", 1, {}, `srv-${n}`));
  const verifier = new vitni.Verifier(Object.assign({}, ...strangers.map((it) => it.keys)));
  const times = [
    time(() => strangers.every(({ receipts }) => verifier.verify(receipts[0]!).valid)),
    time(() => strangers.every(({ receipts, peerVerify }) => peerVerify(receipts[0]!))),
  ];
  row(
    "`Verifier.verify`, 1,000 keys used once each",
    times.map((micros) => micros / 1000),
  );
}

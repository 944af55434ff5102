// `verify-chain`. No vector gives `cycle`: that would take a hash collision.

import { EC_KEY, ED_KEY, KID, corrupted, receiptId, signed, verdict } from "../receipts.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const chain = vectorsFor("verify-chain", ["alg:ES256", "alg:EdDSA", "canon:b64-strict", "canon:jcs"]);

const keys = {
  planner: { [KID]: ED_KEY.jwk, "key-2": EC_KEY.jwk },
  worker: { [KID]: ED_KEY.jwk },
};

/** A receipt given as an object is signed; one given as a string already is. */
function gives(scenario: string, reason: string, path: (object | string)[], policy?: object) {
  const receipts = path.map((receipt) => (typeof receipt === "string" ? receipt : signed(receipt)));
  return chain(scenario, { receipts, keys, policy }, { chain_len: path.length, ...verdict(reason) });
}

// These receipts have only the members that the chain's steps read.
const ROOT = { performer_id: "planner", method: "a2a:plan", parent_receipt_hash: null };

const childOf = (parent: { performer_id: string }, changes: object = {}) => ({
  performer_id: "worker",
  method: "mcp:fetch",
  parent_receipt_hash: receiptId(parent),
  parent_performer_id: parent.performer_id,
  ...changes,
});

const CHILD = childOf(ROOT);
const STRAY = childOf(ROOT, { parent_receipt_hash: receiptId({}) });

export default [
  gives("three-hops", "ok", [childOf(CHILD), CHILD, ROOT]),
  gives("id-does-not-cover-the-signature", "ok", [CHILD, signed(ROOT, EC_KEY, { alg: "ES256", kid: "key-2" })]),
  gives("root-lacks-hash-and-names-a-parent-performer", "ok", [{ performer_id: "planner", parent_performer_id: "x" }]),
  gives("policy-fits-leaf-alone", "ok", [CHILD, ROOT], { expected_method: CHILD.method }),
  gives("policy-fits-root-alone", "receipt_invalid", [CHILD, ROOT], { expected_method: ROOT.method }),

  gives("no-receipts", "empty_chain", []),
  chain("null-among-receipts", { receipts: [signed(ROOT), null], keys }, INVALID_INPUT),
  gives("root-has-empty-parent-hash", "malformed_chain", [{ ...ROOT, parent_receipt_hash: "" }]),
  gives("leaf-lacks-parent-hash", "malformed_chain", [childOf(ROOT, { parent_receipt_hash: undefined }), ROOT]),
  gives("parent-hash-is-no-string", "link_mismatch", [childOf(ROOT, { parent_receipt_hash: false }), ROOT]),
  gives("null-member-changes-parent-id", "link_mismatch", [CHILD, { ...ROOT, parent_performer_id: null }]),
  gives("empty-parent-performer-is-a-claim", "parent_identity_mismatch", [
    childOf(ROOT, { parent_performer_id: "" }),
    ROOT,
  ]),

  // Each of these fails two steps. In a path, the receipt that fails the later step comes first.
  chain("order-type-check-before-emptiness", { receipts: [], policy: { expected_method: false } }, INVALID_INPUT),
  gives("order-signatures-before-shape", "receipt_invalid", [ROOT, corrupted(signed(ROOT))]),
  gives("order-shape-before-links", "malformed_chain", [STRAY, CHILD]),
  gives("order-links-before-identity", "link_mismatch", [childOf(STRAY, { parent_performer_id: "x" }), STRAY, ROOT]),
];

// `verify-batch`. The harness also sends every structured `verify` vector through it.

import { ed25519 } from "@noble/curves/ed25519.js";
import { sha256 } from "../encoding.ts";
import { ED_KEY, PERFORMER, ed25519Jwk, registry, signed, verdict } from "../receipts.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const batch = vectorsFor("verify-batch", ["alg:EdDSA", "canon:b64-strict", "canon:jcs"]);

const signed_receipt = signed({ performer_id: PERFORMER });
const keys = registry(ED_KEY.jwk);
const OTHER_JWK = ed25519Jwk(ed25519.getPublicKey(sha256("another key")));

export default [
  batch(
    "questions-share-nothing",
    {
      questions: [
        { signed_receipt, keys },
        { signed_receipt },
        { signed_receipt, keys: registry({ ...ED_KEY.jwk, status: "revoked" }) },
        { signed_receipt, keys: registry(OTHER_JWK) },
        { signed_receipt, keys, policy: { expected_binding: "mcp" } },
        { signed_receipt, keys },
      ],
    },
    { results: ["ok", "unknown_key", "revoked_key", "bad_signature", "context_mismatch", "ok"].map(verdict) },
  ),
  batch("outer-keys-are-ignored", { keys, questions: [{ signed_receipt }] }, { results: [verdict("unknown_key")] }),
  batch(
    "elements-that-are-no-objects",
    { questions: [null, [], "{}", {}] },
    { results: [INVALID_INPUT, INVALID_INPUT, INVALID_INPUT, verdict("malformed")] },
  ),
  batch("one-overflowing-number-fails-all", '{"questions":[{},{"other":1e400}]}', INVALID_INPUT),
  batch("65537-questions", JSON.stringify({ questions: Array(65_537).fill(0) }), { error: "batch_too_large" }),
];

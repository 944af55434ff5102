// `sign` and `keygen`, with the key of RFC 8032.

import { base64 } from "../encoding.ts";
import { ED_KEY, ED_SEED, KID, RECEIPT, signed } from "../receipts.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const sign = vectorsFor("sign", ["alg:EdDSA", "canon:b64-strict", "canon:jcs"]);
const keygen = vectorsFor("keygen", ["alg:EdDSA", "canon:b64-strict"]);

const SEED = base64(ED_SEED);
const KEY = { kid: KID, private_key_b64: SEED };
const KEY_PAIR = { jwk: ED_KEY.jwk, private_key_b64: SEED };

const v = "vitni/0.2";
const FULL_RECEIPT = { ...RECEIPT, parent_performer_id: null, ext: { "com.example/depth": 1.5 } };
const ODD_KID = 'cl\u00e9 "<1>"\n';
const SEED_AND_PUBLIC_KEY = Buffer.concat([ED_SEED, Buffer.from(ED_KEY.jwk.x, "base64url")]);

export default [
  sign("all-17-members", { receipt: FULL_RECEIPT, ...KEY }, { signed_receipt: signed(FULL_RECEIPT) }),
  sign("no-member-is-required", { receipt: {}, ...KEY }, { signed_receipt: signed({ v }) }),
  sign("version-is-replaced", { receipt: { v: "veritrail/0.1" }, ...KEY }, { signed_receipt: signed({ v }) }),
  sign(
    "header-is-canonical",
    { receipt: {}, ...KEY, kid: ODD_KID },
    { signed_receipt: signed({ v }, ED_KEY, { alg: "EdDSA", kid: ODD_KID }) },
  ),
  sign(
    "key-of-64-bytes",
    { receipt: {}, ...KEY, private_key_b64: base64(SEED_AND_PUBLIC_KEY) },
    { error: "invalid_private_key" },
  ),

  // Each of these has the fault that it is named for, and one that is judged later.
  sign("order-wrong-type-first", { receipt: { receipt_id: null }, ...KEY, kid: [] }, INVALID_INPUT),
  sign(
    "order-own-id-second",
    { receipt: { colour: 1, receipt_id: null }, ...KEY },
    { error: "receipt_id_must_be_absent" },
  ),
  sign("order-unknown-member-third", { receipt: { colour: 1 } }, INVALID_INPUT),
  sign("order-null-magnitude-third", { receipt: { cost: { wall_ms: null } } }, INVALID_INPUT),
  sign("order-empty-kid-fourth", { receipt: {}, kid: "", private_key_b64: "!" }, { error: "kid_required" }),

  keygen("rfc-8032-key", { seed_b64: SEED }, KEY_PAIR),
  keygen("unpadded-seed-comes-back-padded", { seed_b64: SEED.replace("=", "") }, KEY_PAIR),
  keygen("null-seed-makes-no-key", { seed_b64: null }, { error: "invalid_seed" }),
  keygen("unknown-member-outranks-bad-seed", { seed_b64: "!", other: null }, INVALID_INPUT),
];

// The eight steps of `verify`. The fine points of step 6 are in ed25519.ts and es256.ts.

import { canonical } from "../encoding.ts";
import { ED_KEY, KID, PERFORMER, RECEIPT, corrupted, registry, signed, verdict } from "../receipts.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const verify = vectorsFor("verify", ["alg:EdDSA", "canon:b64-strict", "canon:jcs"]);

const keys = registry(ED_KEY.jwk);
const HEADER = { alg: "EdDSA", kid: KID };
const GOOD = signed(RECEIPT);

const withHeader = (header: object | string) => signed(RECEIPT, ED_KEY, header);
const withoutSignature = (jws: string) => jws.slice(0, jws.lastIndexOf(".") + 1);
/** The sample receipt as text, with more members before its first. */
const startingWith = (members: string) => `{${members},${canonical(RECEIPT).slice(1)}`;

const gives = (scenario: string, reason: string, signed_receipt: string, more: object = {}) =>
  verify(scenario, { signed_receipt, keys, ...more }, verdict(reason));

/** RFC 8037 appendix A.4: a good signature by the sample key, over a payload that is not JSON. */
const RFC_8037_JWS =
  "eyJhbGciOiJFZERTQSJ9.RXhhbXBsZSBvZiBFZDI1NTE5IHNpZ25pbmc." +
  "hgyY0il_MGCjP0JzlnLWG1PPOt7-09PGcvMg3AIbQR6dWbhijcNR4ki4iylGjg5BhVsPt9g7sVvpAr_MuM0KAg";

const KEY_MATERIAL = {
  jwk: null,
  jku: "https://example.com/keys",
  x5u: "",
  x5c: [],
  x5t: false,
  "x5t#S256": 0,
};

const SPACED = signed(canonical(RECEIPT) + "\n");
const OTHER_METHOD = { policy: { expected_method: "mcp:low_water" } };

export default [
  gives("policy-is-met", "ok", GOOD, { policy: { expected_binding: "mcp", expected_method: RECEIPT.method } }),
  gives("null-expectations-expect-nothing", "ok", GOOD, { policy: { expected_binding: null, expected_method: null } }),
  gives("no-schema-is-checked", "ok", signed({ performer_id: PERFORMER, v: 3, log_policy: "logged_required" })),
  gives("crit-is-not-checked", "ok", withHeader({ ...HEADER, crit: ["exp"], exp: 0 })),
  gives("header-need-not-be-canonical", "ok", withHeader(` { "kid": "${KID}", "\\u0061lg": "EdDSA" }\n`)),
  gives("key-material-counts-only-by-exact-name", "ok", withHeader({ ...HEADER, JWK: {}, other: { jwk: {} } })),
  gives("only-lower-case-revoked-counts", "ok", GOOD, { keys: registry({ ...ED_KEY.jwk, status: "Revoked" }) }),

  gives("rfc-8037-payload-is-no-object", "malformed", RFC_8037_JWS),
  gives("two-segments-only", "malformed", withoutSignature(GOOD).slice(0, -1)),
  gives("newline-after-receipt", "malformed", GOOD + "\n"),
  gives("b64-is-the-string-true", "malformed", withHeader({ ...HEADER, b64: "true" })),
  gives("header-hides-lone-surrogate", "malformed", withHeader(`{"alg":"EdDSA","kid":"\\ud800","kid":"${KID}"}`)),

  ...Object.entries(KEY_MATERIAL).map(([name, value]) =>
    gives(`header-has-${name.replace("#S", "-s")}`, "header_key_material", withHeader({ ...HEADER, [name]: value })),
  ),
  gives("header-has-escaped-jku", "header_key_material", withHeader(`{"alg":"EdDSA","kid":"${KID}","\\u006aku":1}`)),

  gives("kid-of-another-performer", "unknown_key", GOOD, { keys: { [PERFORMER]: {}, other: { [KID]: ED_KEY.jwk } } }),
  gives("null-keys-and-policy", "unknown_key", GOOD, { keys: null, policy: null }),
  gives("alg-in-wrong-case", "alg_not_allowed", withHeader({ ...HEADER, alg: "eddsa" })),
  gives("empty-entry-is-a-known-key", "alg_not_allowed", withHeader({ kid: KID }), { keys: registry({}) }),
  gives("signature-is-empty", "bad_signature", withoutSignature(GOOD)),
  gives("entry-has-no-x", "bad_signature", GOOD, { keys: registry({ ...ED_KEY.jwk, x: undefined }) }),
  gives("last-performer-id-finds-the-key", "non_canonical_payload", signed(startingWith('"performer_id":"other"'))),
  gives("payload-spells-negative-zero", "non_canonical_payload", signed(startingWith('"a":-0'))),
  gives("payload-has-needless-escape", "non_canonical_payload", signed(startingWith('"a":"\\/"'))),
  gives("payload-has-unrounded-integer", "non_canonical_payload", signed(startingWith('"a":9007199254740993'))),
  gives("payload-in-utf-8-order", "non_canonical_payload", signed(startingWith('"a":{"\ue000":1,"\u{1f600}":2}'))),
  gives("empty-expectation-counts", "context_mismatch", GOOD, { policy: { expected_binding: "" } }),

  // Each of these fails two neighbouring steps. Steps 3 and 4 cannot both fail.
  verify("order-type-check-before-step-1", { keys: { unused: { [KID]: { y: 1 } } } }, INVALID_INPUT),
  gives("order-step-1-before-2", "malformed", withHeader({ ...HEADER, jwk: {} }) + "="),
  gives("order-step-2-before-3", "header_key_material", withHeader({ alg: "EdDSA", jwk: ED_KEY.jwk })),
  gives("order-step-4-before-5", "revoked_key", GOOD, { keys: registry({ status: "revoked" }) }),
  gives("order-step-5-before-6", "alg_not_allowed", corrupted(withHeader({ ...HEADER, alg: ["EdDSA"] }))),
  gives("order-step-6-before-7", "bad_signature", corrupted(SPACED)),
  gives("order-step-7-before-8", "non_canonical_payload", SPACED, OTHER_METHOD),
];

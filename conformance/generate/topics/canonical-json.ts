// `jcs`, `receipt-id` and `cost-canon`.

import assert from "node:assert/strict";
import { canonical, hex } from "../encoding.ts";
import { RECEIPT, receiptId } from "../receipts.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const jcs = vectorsFor("jcs", ["canon:jcs"]);
const id = vectorsFor("receipt-id", ["canon:jcs"]);
const cost = vectorsFor("cost-canon", ["canon:jcs"]);

/** The value is sent as text, to keep its spelling. The `canonicalize` package must agree with `expected`. */
function becomes(scenario: string, text: string, expected: string) {
  assert.equal(canonical(JSON.parse(text)), expected, scenario);
  return jcs(scenario, `{"value":${text}}`, { byte_len: Buffer.byteLength(expected), canonical_hex: hex(expected) });
}

const idOf = (scenario: string, receipt: object) =>
  id(scenario, { receipt }, { canonical_hex: hex(canonical(receipt)), receipt_id: receiptId(receipt) });

const costAsGiven = (scenario: string, given: object) =>
  cost(scenario, { cost: given }, { canonical_hex: hex(canonical(given)) });

export default [
  // The numbers of RFC 8785 section 3.2.2, as section 3.2.3 prints them.
  becomes(
    "rfc-8785-numbers",
    "[333333333.33333329,1E30,4.50,2e-3,0.000000000000000000000000001]",
    "[333333333.3333333,1e+30,4.5,0.002,1e-27]",
  ),
  becomes("millionth-and-negative-zero", "[1e-6, -0.0]", "[0.000001,0]"),
  becomes("seventeen-digits-survive", "117.63331139400017", "117.63331139400017"),
  becomes("edges-of-exponent-notation", "[1e-7,1e20,999999999999999999999]", "[1e-7,100000000000000000000,1e+21]"),
  becomes(
    "integers-round-to-doubles",
    "[-9007199254740993,18446744073709551615,18446744073709551617]",
    "[-9007199254740992,18446744073709552000,18446744073709552000]",
  ),
  becomes("last-digit-breaks-a-tie", "9007199254740993.0000000000000000000000001", "9007199254740994"),
  becomes("underflow-is-zero", "[5e-324,1e-400,-1e-400,0e999]", "[5e-324,0,0,0]"),
  becomes("largest-double", "1.7976931348623158e308", "1.7976931348623157e+308"),
  jcs("just-past-largest-double", '{"value":1.7976931348623159e308}', INVALID_INPUT),
  jcs("overflowing-integer-literal", `{"value":1${"0".repeat(309)}}`, INVALID_INPUT),
  jcs("number-with-leading-zero", '{"value":01}', INVALID_INPUT),

  becomes("emoji-sorts-before-private-use", '{"\\ue000":1,"\\ud83d\\ude00":2}', '{"\u{1f600}":2,"\ue000":1}'),
  becomes(
    "names-sort-unescaped",
    '{"A":1,"\\"":2,"\\n":3,"":4,"9":5,"10":6}',
    '{"":4,"\\n":3,"\\"":2,"10":6,"9":5,"A":1}',
  ),
  becomes(
    "control-characters-are-escaped",
    '"\\u0000\\u0008\\u0009\\u000A\\u000B\\u000C\\u000D\\u001F\\u0022\\u005C"',
    '"\\u0000\\b\\t\\n\\u000b\\f\\r\\u001f\\"\\\\"',
  ),
  becomes("other-characters-are-not-escaped", '"\\/<&\\u007f\\u2028\\ufeff\\uffff"', '"/<&\u007f\u2028\ufeff\uffff"'),
  becomes("names-are-not-normalized", '{"\u00e9":1,"e\u0301":2}', '{"e\u0301":2,"\u00e9":1}'),
  becomes("escaped-backslash-starts-no-surrogate", '"\\\\ud800"', '"\\\\ud800"'),
  // With the features `raw_value` and `arbitrary_precision`, serde_json gives these names a meaning.
  becomes(
    "names-special-to-libraries",
    '[{"$serde_json::private::RawValue":"1"},{"$serde_json::private::Number":"1"},{"__proto__":1}]',
    '[{"$serde_json::private::RawValue":"1"},{"$serde_json::private::Number":"1"},{"__proto__":1}]',
  ),
  jcs("name-repeated-by-an-escape", '{"value":{"a":1,"\\u0061":1}}', INVALID_INPUT),
  jcs("name-repeated-in-unknown-member", '{"value":1,"other":[{"a":1,"a":2}]}', INVALID_INPUT),

  idOf("parent-performer-absent", RECEIPT),
  idOf("parent-performer-null", { ...RECEIPT, parent_performer_id: null }),
  idOf("any-object-has-an-id", { ext: { receipt_id: "only the top level counts" }, cost: { tokens: 1 } }),
  id("own-id-is-refused", { receipt: { receipt_id: false } }, { error: "receipt_id_must_be_absent" }),

  costAsGiven("absent-magnitudes-stay-absent", {}),
  costAsGiven("strings-and-other-members-are-not-checked", { wall_ms: "-1.5", tokens: "", rail_ref: 7, litres: 2 }),
  cost(
    "last-magnitude-is-checked",
    { cost: { ...RECEIPT.cost, wall_ms: ["1"] } },
    { error: "cost_must_be_string_int" },
  ),
];

// What is judged before a command runs: its name, then the text of stdin.

import { hashString, nestedArrays } from "../encoding.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const profiles = vectorsFor("profiles", []);
const digest = vectorsFor("digest", ["canon:b64-strict"]);

const PROFILES = ["alg:ES256", "alg:EdDSA", "canon:b64-strict", "canon:jcs"];
const ABC = { hashstr: hashString("abc") };

/** A good question whose unknown member `other` is repeated, which hides the first value. */
const hiding = (value: string) => `{"other":${value},"other":0,"bytes_b64":"YWJj"}`;

export default [
  vectorsFor("Digest", [])("command-names-are-case-sensitive", "not JSON", { error: "unsupported_command" }),
  profiles("ignores-stdin", Buffer.from([0xff, 0x00]), PROFILES),

  digest("stdin-in-json-white-space", ' \t\r\n{"bytes_b64":"YWJj"}\r\n\t ', ABC),
  digest("stdin-ends-in-form-feed", '{"bytes_b64":"YWJj"}\f', INVALID_INPUT),
  digest("stdin-holds-two-values", '{"bytes_b64":"YWJj"}\n{}', INVALID_INPUT),
  digest("stdin-has-trailing-comma", '{"bytes_b64":"YWJj",}', INVALID_INPUT),
  digest("stdin-has-raw-tab-in-string", '{"bytes_b64":"YWJj","other":"\t"}', INVALID_INPUT),

  digest("escaped-repeat-of-name-counts", '{"bytes_b64":"","bytes\\u005fb64":"YWJj"}', ABC),
  digest("hidden-value-of-wrong-type", '{"bytes_b64":7,"bytes_b64":"YWJj"}', ABC),
  digest("hidden-overflowing-number", hiding("-1e999"), INVALID_INPUT),
  digest("hidden-lone-surrogate", hiding('"\\udc00"'), INVALID_INPUT),
  digest("hidden-value-128-deep", hiding(nestedArrays(127)), ABC),
  digest("hidden-value-129-deep", hiding(nestedArrays(128)), INVALID_INPUT),
];

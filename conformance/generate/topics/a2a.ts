// `a2a-artifact-hash`. Each vector states its descriptors.

import { base64, canonical, hashString, hex } from "../encoding.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const a2a = vectorsFor("a2a-artifact-hash", ["canon:b64-strict", "canon:jcs"]);

const parts = (scenario: string, given: unknown[], anchor: object) =>
  a2a(scenario, { artifact: { parts: given } }, anchor);

function describedAs(...descriptors: object[]) {
  const text = canonical({ parts: descriptors });
  return { descriptor_hex: hex(text), outputs_hash: hashString(text) };
}

const UNSUPPORTED_PART = { error: "unsupported_part" };
const UNKNOWN_KIND = { kind: "hologram" };
const BAD_BASE64 = { kind: "file", file: { bytes: "YQ=" } };
const uri = "https://example.com/tides.csv";

export default [
  parts("no-parts", [], describedAs()),
  parts(
    "absent-members-are-null",
    [{ kind: "text" }, { kind: "data" }, { kind: "file", file: { bytes: base64("abc") } }],
    describedAs(
      { kind: "text", text: null },
      { kind: "data", data: null },
      { kind: "file", digest: hashString("abc"), mimeType: null, name: null },
    ),
  ),
  parts(
    "text-is-any-value-and-other-members-are-dropped",
    [{ kind: "text", text: { b: 1, a: [] }, data: 2, metadata: {} }],
    describedAs({ kind: "text", text: { b: 1, a: [] } }),
  ),
  parts(
    "empty-bytes-win-over-uri",
    [{ kind: "file", file: { bytes: "", uri, declared_digest: "x", mimeType: "text/csv", name: "" } }],
    describedAs({ kind: "file", digest: hashString(""), mimeType: "text/csv", name: "" }),
  ),
  parts(
    "null-bytes-yield-to-uri",
    [{ kind: "file", name: "not this one", file: { bytes: null, uri, declared_digest: [1] } }],
    describedAs({ kind: "file", uri, declared_digest: [1], mimeType: null, name: null }),
  ),
  parts("file-with-no-bytes-or-uri", [{ kind: "file", file: { name: "tides.csv" } }], UNSUPPORTED_PART),
  parts("null-part", [null], INVALID_INPUT),
  parts("text-part-has-its-file-type-checked", [{ kind: "text", text: "a", file: { name: 1 } }], INVALID_INPUT),
  parts("wrong-type-outranks-earlier-unknown-kind", [UNKNOWN_KIND, { kind: true }], INVALID_INPUT),
  parts("unknown-kind-then-bad-base64", [UNKNOWN_KIND, BAD_BASE64], UNSUPPORTED_PART),
  parts("bad-base64-then-unknown-kind", [BAD_BASE64, UNKNOWN_KIND], INVALID_INPUT),
];

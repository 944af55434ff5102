// `sse-outputs-hash`. Each vector states its committed bytes: no stream is parsed here.

import { base64, hashString, hex, nestedArrays } from "../encoding.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const sse = vectorsFor("sse-outputs-hash", ["canon:b64-strict", "canon:jcs"]);

const commits = (bytes: string) => ({ decoded_hex: hex(bytes), outputs_hash: hashString(bytes) });

const plain = (scenario: string, stream: string, committed: string) =>
  sse(scenario, { mode: "sse", raw_b64: base64(stream) }, commits(committed));

function jsonRpc(scenario: string, messages: string[], anchor: object) {
  const stream = messages.map((message) => `data: ${message.replaceAll("\n", "\ndata: ")}\n\n`).join("");
  return sse(`jsonrpc-${scenario}`, { mode: "sse-jsonrpc", raw_b64: base64(stream) }, anchor);
}

const ONE = '{"result":1}';

export default [
  plain("cr-ends-lines", "data: a\rdata: b\r\rdata: c\r\r", "a\nb\nc"),
  plain("crlf-is-one-line-end", "data: a\r\n\r\ndata: unfinished\r\n", "a"),
  plain("lf-cr-is-two-line-ends", "data: a\n\r", "a"),
  plain("unicode-separators-end-no-line", "data: a\u2028b\u0085c\fd\0e\n\n", "a\u2028b\u0085c\fd\0e"),
  plain("empty-data-line-is-a-message", "data:\n\ndata: a\n\ndata: \n\n", "\na\n"),
  plain("data-with-no-colon-is-empty", "data: a\ndata\ndata: b\n\ndata\n\n", "a\n\nb\n"),
  plain("one-leading-space-is-dropped", "data:  a \ndata:\tb\ndata:: c\n\n", " a \n\tb\n: c"),
  plain("only-data-fields-count", "event: x\nid: 1\n\n: note\nData: x\ndata : x\n data: x\ndata: a\n\n", "a"),
  plain("second-byte-order-mark-stays", "\ufeff\ufeffdata: lost\n\ndata: \ufeffa\n\n", "\ufeffa"),
  plain("plain-mode-has-no-depth-limit", `data: ${nestedArrays(129)}\n\n`, nestedArrays(129)),

  jsonRpc("results-are-canonical", ['{"result":\n{"b":1.0,"a":"\\u00e9"}}', ONE], commits('{"a":"\u00e9","b":1}\n1')),
  jsonRpc(
    "other-messages-are-skipped",
    ["", "[DONE]", ONE, `[${ONE}]`, '{"Result":2}', `${ONE} x`, ONE],
    commits("1\n1"),
  ),
  jsonRpc("brackets-in-strings-do-not-count", [`{"id":"\\"${"[".repeat(129)}","result":1}`], commits("1")),
  jsonRpc("closed-brackets-do-not-count", ["[]".repeat(129), ONE], commits("1")),
  jsonRpc("non-json-128-deep-is-skipped", ["x" + "[{".repeat(64), ONE], commits("1")),
  jsonRpc("non-json-129-deep-fails", [ONE, "x" + "[{".repeat(64) + "["], INVALID_INPUT),
  jsonRpc("non-json-with-lone-surrogate-is-skipped", ['{"result":"\\ud800"', ONE], commits("1")),
  jsonRpc("non-json-with-overflow-is-skipped", ['{"result":1e400,}', ONE], commits("1")),
  jsonRpc("overflow-in-skipped-json-fails", ["[1e400]", ONE], INVALID_INPUT),
  jsonRpc("hidden-lone-surrogate-fails", ['{"result":"\\ud800","result":1}'], INVALID_INPUT),
];

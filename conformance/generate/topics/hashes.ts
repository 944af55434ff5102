// `hashstring` and `digest`, and through `digest` the rules for base64.

import { hashString, hex, sha256 } from "../encoding.ts";
import { INVALID_INPUT, vectorsFor } from "../vector.ts";

const hashstring = vectorsFor("hashstring", []);
const digest = vectorsFor("digest", ["canon:b64-strict"]);

const ABC_HEX = hex(sha256("abc"));
const ABC = { hashstr: hashString("abc") };
const algo = "sha2-256";

export default [
  hashstring("lower-case-hex", { algo, digest_hex: ABC_HEX }, ABC),
  hashstring("upper-case-hex", { algo, digest_hex: ABC_HEX.toUpperCase() }, ABC),
  hashstring("hex-with-plus-sign", { algo, digest_hex: "+" + ABC_HEX.slice(1) }, INVALID_INPUT),
  hashstring("upper-case-algo", { algo: "SHA2-256", digest_hex: ABC_HEX }, INVALID_INPUT),

  digest("base64-padded", { bytes_b64: "+/8A/w==" }, { hashstr: hashString(Buffer.from("fbff00ff", "hex")) }),
  digest("base64-unpadded", { bytes_b64: "YQ" }, { hashstr: hashString("a") }),
  digest("base64-half-padded", { bytes_b64: "YQ=" }, INVALID_INPUT),
  digest("base64-padded-needlessly", { bytes_b64: "YWJj====" }, INVALID_INPUT),
  digest("base64-padded-in-the-middle", { bytes_b64: "YQ==YQ==" }, INVALID_INPUT),
  digest("base64-unpadded-with-unused-bits-set", { bytes_b64: "YR" }, INVALID_INPUT),
];

// Compiled, not run: the package's types have to take what users really hold.

import { generateKeyPairSync } from "node:crypto";

import type { Artifact, Message } from "@a2a-js/sdk";
import {
  type Client as Client2,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  Performer,
  Verifier,
  signReceipt,
  signingTransport,
  checkingTransport,
  vitniArtifact,
} from "vitni-wasm";

const { privateKey, publicKey } = generateKeyPairSync("ed25519");
const signer = {
  privateKey,
  publicJwk: publicKey.export({ format: "jwk" }),
  performerId: "srv",
  kid: "k1",
};
const performer = new Performer(signer);
const verifier = new Verifier(performer.keyring());

export function signedArtifact(artifact: Artifact, request: Message): Artifact {
  return vitniArtifact(artifact, { signer, skill: "report", requestParts: request.parts });
}

export function withWebCrypto(privateKey: CryptoKey, publicJwk: JsonWebKey): Performer {
  return new Performer({ performerId: "web", kid: "k1", privateKey, publicJwk });
}

export async function connect(
  server: McpServer,
  client: Client,
  client2: Client2,
  url: URL,
): Promise<void> {
  const expected = { performerId: "srv" };
  await server.connect(signingTransport(new StdioServerTransport(), performer));
  await client.connect(
    checkingTransport(new StdioClientTransport({ command: "srv" }), verifier, expected),
  );
  await client2.connect(
    checkingTransport(new StreamableHTTPClientTransport(url), verifier, expected),
  );
}

export function cost(): string {
  const verdict = verifier.verify(signReceipt({}, signer));
  // @ts-expect-error A receipt can be read only once the verdict is known to be valid.
  void verdict.receipt;
  return verdict.valid ? verdict.receipt.cost.usd_micros : verdict.detail;
}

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
import * as vitni from "vitni-wasm";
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

/** The published package's names for its types, with functions that take and give them. */
export type Published = [
  (input: vitni.JcsInput) => vitni.JcsOutput,
  (input: vitni.HashstringInput) => vitni.HashstringOutput | { error: string },
  (input: vitni.DigestInput) => vitni.DigestOutput | { error: string },
  (input: vitni.ReceiptIdInput) => vitni.ReceiptIdOutput | { error: string },
  (input: vitni.CostInput & { cost: vitni.CostBlock }) => vitni.CostOutput | { error: string },
  (input: vitni.SseInput) => vitni.SseOutput | { error: string },
  (input: vitni.VerifyInput) => vitni.VerifyOutput,
  (input: vitni.VerifyChainInput) => vitni.VerifyChainOutput,
  (input: vitni.A2AArtifactHashInput) => vitni.A2AArtifactHashOutput | { error: string },
  (input: vitni.SignInput) => vitni.SignOutput | { error: string },
  (signer: vitni.TestSigner) => Record<string, Record<string, vitni.RegistryJwk>>,
  (options: vitni.BuildReceiptOptions) => vitni.McpResultLike,
  (options: vitni.BuildA2AReceiptOptions) => Record<string, unknown>,
  (artifact: vitni.A2AArtifactLike, options: vitni.BuildA2AReceiptOptions) => vitni.A2AArtifactLike,
  (parts: vitni.A2APartLike[]) => string,
];

export const published: Published = [
  vitni.jcs,
  vitni.hashstring,
  vitni.digest,
  vitni.receiptId,
  vitni.costCanon,
  vitni.sseOutputsHash,
  vitni.verify,
  vitni.verifyChain,
  vitni.a2aArtifactHash,
  vitni.signCommand,
  vitni.registryFromSigner,
  vitni.vitniToolResult,
  vitni.buildA2AReceiptPayload,
  vitni.vitniArtifact,
  vitni.computeArtifactHash,
];

export function requester(result: object): string | null {
  return vitni.assertValid(verifier.verifyAttached(result)).receipt.requester_id;
}

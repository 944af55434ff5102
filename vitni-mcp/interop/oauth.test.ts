// The official clients log in and refresh through the signer, with a real authorization server behind it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { type TestContext, test } from "node:test";
import { promisify } from "node:util";
import { getRequestListener } from "@hono/node-server";
import * as modern from "@modelcontextprotocol/client";
import * as older from "@modelcontextprotocol/sdk/client/index.js";
import * as olderHttp from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { decodeJwt } from "jose";
import { provider } from "../../examples/paid-tool/provider.ts";
import { serve } from "./mock-http.ts";
import { Process, RECEIPT, type Result, Scratch, call, hash, here, listening, program } from "./support.ts";

const python = process.env.MCP_PYTHON ?? assert.fail("set MCP_PYTHON to a Python with requirements.txt");
const browser = here("../../examples/paid-tool/browser.py");

/** One origin that has both the tools and the login, and that clients know only by its signer's URL. */
async function protectedServer(t: TestContext) {
  const [s, upstream] = [new Scratch(), createServer()];
  const signer = listening(t, [...s.sign, "--keys", s.keys, "--pass", "/interaction"], `http://${await serve(t, upstream)}`);
  const url = await signer.url();
  const { origin } = new URL(url);
  const [grants, tokens]: string[][] = [[], []];
  let validFrom = 0;

  const login = provider(origin, 3600).on("grant.success", ({ oidc, body }) => {
    grants.push(oidc.params.grant_type);
    tokens.push(body.access_token);
  });
  // The provider then builds its URLs from X-Forwarded-Host.
  login.proxy = true;
  const tools = createMcpHandler(({ authInfo }) => {
    const server = new McpServer({ name: "protected", version: "1" });
    server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: decodeJwt(authInfo.token).sub }] }));
    return server;
  });
  const metadata = "/.well-known/oauth-protected-resource/mcp";
  const resource = getRequestListener((request) => {
    const token = request.headers.get("authorization")?.slice("Bearer ".length);
    if (request.url.endsWith(metadata)) return Response.json({ resource: url, authorization_servers: [origin], scopes_supported: ["tools"] });
    // A client's optional GET may come late, and must not cause a second refresh.
    if (tokens.includes(token, request.method === "POST" ? validFrom : 0)) return tools.fetch(request, { authInfo: { token } });
    const challenge = `Bearer error="invalid_token", resource_metadata="${origin}${metadata}"`;
    return new Response(null, { status: 401, headers: { "www-authenticate": challenge } });
  }, { overrideGlobalObjects: false });
  const serveLogin = login.callback();
  upstream.on("request", (request, response) => (request.url.endsWith("/mcp") ? resource : serveLogin)(request, response));

  /** Has a client make one call, and another once its token has stopped working. */
  async function expectLoginAndRefresh(whoami: () => Promise<Result>) {
    for (const wanted of [["authorization_code"], ["authorization_code", "refresh_token"]]) {
      const { content, _meta } = await whoami();
      const receipt = await s.open(_meta[RECEIPT]);
      assert.deepEqual([content[0].text, grants, receipt.action_ref], ["acme", wanted, hash(tokens.at(-1))]);
      validFrom = tokens.length;
    }
    assert.deepEqual(await s.outcomes(), Array(2).fill("mcp:whoami OK null"));
  }
  return { s, url, expectLoginAndRefresh };
}

for (const [version, sdk] of Object.entries({ 1: { ...older, ...olderHttp }, 2: modern })) {
  test(`version ${version} of the TypeScript client logs in and refreshes`, async (t) => {
    const { url, expectLoginAndRefresh } = await protectedServer(t);
    let answer: URLSearchParams;
    const redirectUrl = `http://${await serve(t, createServer((request, response) => {
      answer = new URL(request.url, url).searchParams;
      response.end();
    }))}`;
    const saved = {};
    const authProvider = {
      redirectUrl,
      clientMetadata: { redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"], token_endpoint_auth_method: "none" },
      redirectToAuthorization: (page: URL) => promisify(execFile)(browser, [page.href]),
    };
    for (const name of ["clientInformation", "codeVerifier", "discoveryState", "tokens"]) {
      authProvider[name] = () => saved[name];
      authProvider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value: unknown) => void (saved[name] = value);
    }
    const [first, second] = [1, 2].map(() => new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider }));
    const client = new sdk.Client({ name: "test", version: "1" });
    t.after(() => client.close());
    await assert.rejects(client.connect(first), /Unauthorized/);
    await first.finishAuth(version === "1" ? answer.get("code") : answer);
    await client.connect(second);
    await expectLoginAndRefresh(() => client.callTool({ name: "whoami" }));
  });
}

test("the Python client logs in and refreshes", async (t) => {
  const { url, expectLoginAndRefresh } = await protectedServer(t);
  const client = new Process(t, [python, here("oauth_client.py"), url], { BROWSER: `${browser} %s &` });
  await expectLoginAndRefresh(() => client.ask({}).catch(() => assert.fail(client.stderr)));
});

test("a checker reaches someone else's OAuth server through mcp-remote, as the guide says", async (t) => {
  const { s, url, expectLoginAndRefresh } = await protectedServer(t);
  const written = readFileSync(here("../../docs/guides/check-a-vendor.md"), "utf8").split("```json")[1].split("```")[0];
  const local = written.replaceAll("https://vendor.example", new URL(url).origin).replace("/var/lib/vitni", s.folder);
  const { args } = JSON.parse(local.replace('"--performer", "vendor"', '"--performer", "srv"')).mcpServers.vendor;
  // With no desktop, mcp-remote opens the program that BROWSER names.
  const noDesktop = ["env", "-i", `PATH=${process.env.PATH}`, `HOME=${s.folder}`, `BROWSER=${browser}`];
  const checker = new Process(t, [...noDesktop, program, ...args]);
  const ask = (message: object) => checker.ask(message).then((it) => it.result ?? assert.fail(JSON.stringify(it)), () => assert.fail(checker.stderr));
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  await ask({ jsonrpc: "2.0", id: 0, method: "initialize", params });
  let id = 0;
  await expectLoginAndRefresh(() => ask(call(++id, "whoami")));
  assert.deepEqual(readFileSync(s.path("seen.jsonl"), "utf8"), readFileSync(s.journal, "utf8"));
});

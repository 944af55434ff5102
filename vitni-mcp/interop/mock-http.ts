// An HTTP proxy in front of a server that the test plays.

import { once } from "node:events";
import * as http from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { Scratch, call, listening } from "./support.ts";

export const SSE = { "content-type": "text/event-stream" };
export const JSON_BODY = { "content-type": "application/json" };
export const REPLY = '{"jsonrpc":"2.0","id":1,"result":{"content":[]}}';

export async function serve(t: TestContext, server: http.Server): Promise<string> {
  // A test that is held up would otherwise close a connection on which a call is waiting.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

export async function start(t: TestContext, role: "sign" | "check", handle: http.RequestListener, flags: string[] = [], under: string[] = []) {
  const s = new Scratch();
  const upstream = `http://${await serve(t, http.createServer(handle))}`;
  const proxy = listening(t, [...under, ...s[role], ...flags], upstream);
  return { s, proxy, url: await proxy.url() };
}

export function post(url: string, headers = {}, more: RequestInit = {}): Promise<Response> {
  return fetch(url, { method: "POST", headers: { ...JSON_BODY, ...headers }, body: JSON.stringify(call(1, "add")), ...more });
}

export const replying: http.RequestListener = (_, response) => response.writeHead(200, JSON_BODY).end(REPLY);
export const dataOf = (stream: string) => JSON.parse(/^data: (.+)$/m.exec(stream)![1]);

/** A server whose tools run until the test lets them finish. */
export function slowServer() {
  const waiting: http.ServerResponse[] = [];
  const handle: http.RequestListener = (request, response) => {
    if (request.method === "GET") response.writeHead(404).end();
    else if (request.headers["x-quick"]) replying(request, response);
    else waiting.push(response);
  };
  return { handle, waiting, finish: () => waiting.forEach((it) => it.writeHead(200, JSON_BODY).end(REPLY)) };
}

export async function bodyOf(request: http.IncomingMessage): Promise<string> {
  return Buffer.concat(await request.toArray()).toString();
}

/** A request whose path is sent as it is written, and whose connection the test can cut. */
export function raw(url: string, path: string, method = "POST", headers = {}, body: string | Buffer = JSON.stringify(call(1, "add"))) {
  const request = http.request(url, { path, method, headers: { ...JSON_BODY, ...headers }, agent: false });
  const response = new Promise<http.IncomingMessage>((resolve) => request.on("response", resolve));
  request.on("error", () => {}).end(method === "GET" ? undefined : body);
  return { request, response };
}

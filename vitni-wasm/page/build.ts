// Puts the page, its worker and its wasm into one file, dist/verify.html. Run it in vitni-wasm.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

import { buildSync } from "esbuild";

function bundle(entry: string, texts: Record<string, string> = {}): string {
  const constants = Object.entries(texts).map(([name, text]) => [name, JSON.stringify(text)]);
  const options = { bundle: true, minify: true, define: Object.fromEntries(constants) };
  const built = buildSync({ ...options, entryPoints: [entry], write: false });
  return built.outputFiles.map((file) => file.text).join("");
}

const script = bundle("page/main.ts", {
  WORKER_SOURCE: bundle("page/worker.ts"),
  WASM_BASE64: readFileSync("js/glue/page_bg.wasm", "base64"),
});
const style = bundle("page/style.css");
const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const policy = [
  "default-src 'none'",
  `script-src ${hash(script)} 'wasm-unsafe-eval'`,
  `style-src ${hash(style)}`,
  "worker-src blob:",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
];
const parts: Record<string, string> = { policy: policy.join("; "), style, script };
const template = readFileSync("page/index.html", "utf8");
writeFileSync(
  "dist/verify.html",
  template.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]!),
);

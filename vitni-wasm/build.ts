// The JavaScript half of scripts/build-wasm: turns js/, the generated glue and page/ into dist/.

import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readFileSync, writeFileSync } from "node:fs";

import { type BuildOptions, buildSync } from "esbuild";

function buildPackage(): void {
  const base64 = readFileSync("js/glue/vitni_bg.wasm", "base64");
  writeFileSync("js/glue/base64.js", `export default "${base64}";\n`);
  writeFileSync("js/glue/base64.d.ts", "declare const base64: string;\nexport default base64;\n");

  execSync("npx tsc", { stdio: "inherit" });
  // One file for each runtime, since Node takes a millisecond to load each module.
  buildSync({
    entryPoints: ["js/node.ts", "js/browser.ts", "js/workerd.ts", "js/bin.ts"],
    bundle: true,
    format: "esm",
    external: ["node:*", "*.wasm"],
    outdir: "dist",
  });
  cpSync("js/glue/vitni_bg.wasm", "dist/vitni.wasm");
  cpSync("../LICENSE", "dist/LICENSE");
  chmodSync("dist/bin.js", 0o755);
}

function bundle(entry: string, options: BuildOptions = {}): string {
  const built = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    ...options,
    write: false,
  });
  return built.outputFiles.map((file) => file.text).join("");
}

function buildPage(): void {
  const worker = bundle("page/worker.ts");
  const script = bundle("page/main.ts", { define: { WORKER_SOURCE: JSON.stringify(worker) } });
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
}

buildPackage();
buildPage();

// The JavaScript half of scripts/build-wasm: turns js/, the generated glue and page/ into dist/.

import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { type BuildOptions, buildSync } from "esbuild";

function buildPackage(): void {
  const hex = readFileSync("js/glue/vitni_bg.wasm", "hex");
  writeFileSync("js/glue/hex.js", `export default "${hex}";\n`);
  writeFileSync("js/glue/hex.d.ts", "declare const hex: string;\nexport default hex;\n");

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
  writeFileSync("dist/THIRD-PARTY-LICENSES", thirdPartyLicenses());
  chmodSync("dist/bin.js", 0o755);
}

interface Crate {
  name: string;
  version: string;
  source: string | null;
  license: string;
  manifest_path: string;
}

/** The licences of the crates in the wasm file, most of which ask to travel with it. */
function thirdPartyLicenses(): string {
  const cargo = (args: string) => String(execSync(`cargo ${args}`, { maxBuffer: Infinity }));
  const target = "wasm32-unknown-unknown";
  const linked = cargo(
    `tree --locked -p vitni-wasm --edges normal,no-proc-macro --target ${target} --prefix none`,
  );
  const crates: Crate[] = JSON.parse(
    cargo(`metadata --locked --format-version 1 --filter-platform ${target}`),
  ).packages;
  const notice = ({ name, version, license, manifest_path }: Crate) => {
    const folder = dirname(manifest_path);
    const files = readdirSync(folder).filter((file) => /^licen[sc]e/i.test(file));
    if (files.length === 0) throw new Error(`${name} comes with no licence file`);
    // Where there is a choice, MIT is the short one.
    const mit = files.filter((file) => /mit/i.test(file) && !license.includes(" AND "));
    const texts = (mit.length > 0 ? mit : files).map((file) =>
      readFileSync(join(folder, file), "utf8"),
    );
    return [`==== ${name} ${version} ====`, ...texts].join("\n\n");
  };
  return crates
    .filter(
      ({ name, version, source }) => source && `\n${linked}`.includes(`\n${name} v${version}`),
    )
    .map(notice)
    .join("\n\n");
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

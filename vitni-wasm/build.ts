// The JavaScript half of scripts/build-wasm: turns js/ and the generated glue into dist/.

import { execSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { deflateRawSync } from "node:zlib";

import { type Plugin, build } from "esbuild";

const RUNTIMES = ["node", "browser", "workerd"];

/** The names of the two wasm files. `verify` is the small one, for `vitni-wasm/verify`. */
const WASM_NAMES = ["vitni", "verify"];

/** Writes a module that exports the bytes in base64. */
function embed(module: string, bytes: Buffer): void {
  writeFileSync(`${module}.js`, `export default "${bytes.toString("base64")}";\n`);
  writeFileSync(`${module}.d.ts`, "declare const base64: string;\nexport default base64;\n");
}

/** Makes `vitni-wasm/verify` of the same entry points, with its own exports and its own wasm. */
const verifyOnly: Plugin = {
  name: "verify-only",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(index|glue\/vitni.*)\.js$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace("index.js", "verify.ts").replace("vitni", "verify")),
    }));
  },
};

/** One file for each runtime, since Node takes a millisecond to load each module. */
async function buildEntries(folder: string, plugins: Plugin[]): Promise<void> {
  const options = { bundle: true, external: ["node:*", "*.wasm"], outdir: folder, plugins };
  const entryPoints = RUNTIMES.map((runtime) => `js/${runtime}.ts`);
  await build({ ...options, entryPoints, format: "esm" });
  const asCommonJs = { format: "cjs", outExtension: { ".js": ".cjs" } } as const;
  await build({ ...options, ...asCommonJs, entryPoints: ["js/node.ts"] });
}

/** Puts a declaration beside each entry point in `folder`. `exported` is the module that it stands for. */
function declareEntries(folder: string, exported: string): void {
  const toDist = relative(folder, "dist") || ".";
  for (const runtime of RUNTIMES) {
    writeFileSync(`${folder}/${runtime}.d.ts`, `export * from "${toDist}/${exported}";\n`);
  }
  writeFileSync(`${folder}/node.d.cts`, `export * from "${toDist}/commonjs/${exported}";\n`);
}

function buildTypes(): void {
  execSync("npx tsc", { stdio: "inherit" });
  // TypeScript takes a declaration for CommonJS only if the nearest package.json says so.
  const declarations = readdirSync("dist").filter((name) => name.endsWith(".d.ts"));
  for (const name of declarations) cpSync(`dist/${name}`, `dist/commonjs/${name}`);
  writeFileSync("dist/commonjs/package.json", '{ "type": "commonjs" }\n');
}

async function buildPackage(): Promise<void> {
  for (const name of WASM_NAMES) {
    const wasm = readFileSync(`js/glue/${name}_bg.wasm`);
    embed(`js/glue/${name}-base64`, wasm);
    embed(`js/glue/${name}-deflated`, deflateRawSync(wasm, { level: 9 }));
  }
  buildTypes();
  await buildEntries("dist", []);
  await buildEntries("dist/verify-only", [verifyOnly]);
  declareEntries("dist", "index.js");
  declareEntries("dist/verify-only", "verify.js");
  const command = { entryPoints: ["js/bin.ts"], bundle: true, outdir: "dist" };
  await build({ ...command, format: "esm", external: ["node:*"] });
  chmodSync("dist/bin.js", 0o755);
  cpSync("js/glue/vitni_bg.wasm", "dist/vitni.wasm");
  cpSync("js/glue/verify_bg.wasm", "dist/verify-only/vitni.wasm");
  cpSync("../LICENSE", "dist/LICENSE");
  const fflate = `==== fflate ====\n\n${readFileSync("../node_modules/fflate/LICENSE", "utf8")}`;
  writeFileSync("dist/THIRD-PARTY-LICENSES", `${thirdPartyLicenses()}\n\n${fflate}`);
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

await buildPackage();

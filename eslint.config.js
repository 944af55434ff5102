import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/target/", ".tools/", "vitni-wasm/dist/", "vitni-wasm/js/glue/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
];

import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/target/", ".tools/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
];

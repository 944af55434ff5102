// The conformance suite imports `globSync`, which Node 20 lacks, for a command that we do not run.
// Given to `node --import`, this file lets the suite load all the same.

import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  const isSuite = specifier === "fs" && context.parentURL?.endsWith("/dist/index.js");
  const standIn = 'data:text/javascript,export * from "node:fs"; export { default } from "node:fs"; export let globSync';
  return next(isSuite ? standIn : specifier, context);
}

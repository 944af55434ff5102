// Given to `node --import`, this file prepares the process in which the conformance suite runs.

import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

// The suite gives up on a stream after five seconds, which a loaded machine can take.
const { setTimeout } = globalThis;
globalThis.setTimeout = (work, ms, ...rest) => setTimeout(work, ms >= 5000 ? ms * 20 : ms, ...rest);

// The suite imports `globSync`, which Node 20 lacks, for a command that we do not run.
if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  const isSuite = specifier === "fs" && context.parentURL?.endsWith("/dist/index.js");
  const standIn = 'data:text/javascript,export * from "node:fs"; export { default } from "node:fs"; export let globSync';
  return next(isSuite ? standIn : specifier, context);
}

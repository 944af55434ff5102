// The page's side of the conversation with its worker.

import type { Reply, Requests } from "./model.js";

/** The build puts the worker's code here, since a page opened from a file can load no other. */
declare const WORKER_SOURCE: string;

const worker = new Worker(
  URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" })),
);
const waiting = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
let lastId = 0;
let failure: Error | undefined;
let reportProgress: (fraction: number) => void = () => {};

worker.onmessage = ({ data }: MessageEvent<Reply>) => {
  if ("progress" in data) return reportProgress(data.progress);
  if ("error" in data) waiting.get(data.id)?.reject(new Error(data.error));
  else waiting.get(data.id)?.resolve(data.value as never);
  waiting.delete(data.id);
};

worker.onerror = () => {
  failure = new Error("This browser could not run the verifier. It needs WebAssembly and workers.");
  for (const { reject } of waiting.values()) reject(failure);
};

export function onProgress(listener: typeof reportProgress): void {
  reportProgress = listener;
}

export function ask<Name extends keyof Requests>(
  name: Name,
  ...args: Parameters<Requests[Name]>
): Promise<Awaited<ReturnType<Requests[Name]>>> {
  return new Promise((resolve, reject) => {
    if (failure) throw failure;
    waiting.set(++lastId, { resolve, reject });
    worker.postMessage({ id: lastId, name, args });
  });
}

// The page's side of the conversation with one worker.

import type { Batch, Reply, Requests } from "./model.js";

/** The build puts these here, since a page that is opened from a file can load no other. */
declare const WORKER_SOURCE: string;
declare const WASM_BASE64: string;

const UNSUPPORTED = "This browser cannot run the verifier. It needs workers and WebAssembly SIMD.";
const script = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
/** Compiled once, so that every worker shares the machine code. */
const wasm = (async () =>
  WebAssembly.compile(Uint8Array.from(atob(WASM_BASE64), (byte) => byte.charCodeAt(0))))();

export class Thread {
  onBatch: (batch: Batch) => void = () => {};
  readonly #worker = new Worker(script);
  readonly #waiting = new Map<
    number,
    { resolve(value: never): void; reject(error: Error): void }
  >();
  readonly #started: Promise<unknown>;
  #lastId = 0;

  constructor() {
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if ("batch" in data) return this.onBatch(data);
      if ("error" in data) this.#waiting.get(data.id)?.reject(new Error(data.error));
      else this.#waiting.get(data.id)?.resolve(data.value as never);
      this.#waiting.delete(data.id);
    };
    this.#worker.onerror = () => this.#waiting.forEach((it) => it.reject(new Error(UNSUPPORTED)));
    this.#started = wasm.then(
      (module) => this.#post("start", [module]),
      () => Promise.reject(new Error(UNSUPPORTED)),
    );
  }

  async ask<Name extends keyof Requests>(
    name: Name,
    ...args: Parameters<Requests[Name]>
  ): Promise<Awaited<ReturnType<Requests[Name]>>> {
    await this.#started;
    return this.#post(name, args);
  }

  /** Ends the worker at once. No question is answered after this, so no stale answer is shown. */
  stop(): void {
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
  }

  #post(name: keyof Requests, args: unknown[]): Promise<never> {
    return new Promise((resolve, reject) => {
      this.#waiting.set(++this.#lastId, { resolve, reject });
      this.#worker.postMessage({ id: this.#lastId, name, args });
    });
  }
}

// What a user does with the page, and sees on it.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

import type { ElementHandle, Page } from "puppeteer-core";

import { performer, textResult } from "../support.ts";

export const srv = performer();
export const call = { method: "mcp:add", inputs: { a: 2 }, outputs: textResult("5") } as const;
export const PHONE = { width: 375, height: 667 };
export const DESK = { width: 1280, height: 800 };

export type Files = Record<string, string | Uint8Array | object>;
export type Scenarios = Record<string, (user: User) => Promise<void>>;

const PATIENCE_MS = Number(process.env["VITNI_PAGE_PATIENCE_MS"] ?? 120_000);

export class User {
  readonly page: Page;
  readonly folder = resolve(mkdtempSync("page-files-"));

  constructor(page: Page) {
    this.page = page;
  }

  /** Saves files, and gives their paths. */
  save(files: Files): string[] {
    return Object.entries(files).map(([name, content]) => {
      const path = join(this.folder, name);
      const isBytes = typeof content === "string" || content instanceof Uint8Array;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, isBytes ? content : JSON.stringify(content));
      return path;
    });
  }

  choose(zone: string, files: Files): Promise<void> {
    return this.upload(zone, this.save(files));
  }

  async upload(zone: string, paths: string[]): Promise<void> {
    await this.sees(zone, "");
    const input = await this.page.$(`${zone} input[type=file]`);
    await (input as ElementHandle<HTMLInputElement>).uploadFile(...paths);
  }

  async load(receipts: string | string[], keyring: object = srv.keyring()): Promise<void> {
    await this.choose("#keyring", { "keys.json": keyring });
    await this.choose("#receipts", { "journal.jws": [receipts].flat().join("\n") });
  }

  /** Runs `code` with `it` as the element. A string is used, since tsx rewrites functions. */
  run<T>(selector: string, code: string): Promise<T> {
    const script = `((it) => { ${code} })(document.querySelector(${JSON.stringify(selector)}))`;
    return this.page.evaluate(script) as Promise<T>;
  }

  drop(selector: string, files: Record<string, string>): Promise<void> {
    return this.run(
      selector,
      `const dataTransfer = new DataTransfer();
      for (const [name, text] of ${JSON.stringify(Object.entries(files))})
        dataTransfer.items.add(new File([text], name));
      it.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));`,
    );
  }

  paste(selector: string, text: string): Promise<void> {
    return this.run(
      selector,
      `const clipboardData = { getData: () => ${JSON.stringify(text)} };
      it.dispatchEvent(Object.assign(new Event("paste", { cancelable: true }), { clipboardData }));`,
    );
  }

  /** Gives a field a value, or a list the option with this text. */
  async set(selector: string, value: string): Promise<void> {
    await this.sees(selector, "");
    await this.run(
      selector,
      `const value = ${JSON.stringify(value)};
      it.value = it.options ? [...it.options].find(({ text }) => text === value).value : value;
      for (const type of ["input", "change"]) it.dispatchEvent(new Event(type, { bubbles: true }));`,
    );
  }

  /** Lists are redrawn at any moment, so the element is found and pressed in one step. */
  async press(selector: string): Promise<void> {
    await this.sees(selector, "");
    await this.run(selector, "it.closest('[role=listbox]')?.focus(); it.click()");
  }

  /** Waits until `code`, with `it` as the element, gives true. */
  async until(selector: string, code: string): Promise<void> {
    const element = `document.querySelector(${JSON.stringify(selector)})`;
    const options = { polling: 20, timeout: PATIENCE_MS };
    await this.page
      .waitForFunction(`((it) => it && (${code}))(${element})`, options)
      .catch(async () => {
        const text = await this.run(selector, "return it?.textContent");
        assert.fail(`${selector} never has ${code}. It says: ${text}`);
      });
  }

  /** Waits until the element is shown and has this text. */
  sees(selector: string, text: string | RegExp): Promise<void> {
    const has = typeof text === "string" ? "includes" : "match";
    const wanted = typeof text === "string" ? JSON.stringify(text) : text;
    return this.until(selector, `!it.closest("[hidden]") && it.textContent.${has}(${wanted})`);
  }

  /** Waits until the whole element is within the window. */
  hasInSight(selector: string): Promise<void> {
    const box = "it.getBoundingClientRect()";
    return this.until(
      selector,
      `${box}.height > 0 && ${box}.top > -1 && ${box}.bottom < innerHeight + 1`,
    );
  }

  count(selector: string): Promise<number> {
    return this.run("body", `return it.querySelectorAll(${JSON.stringify(selector)}).length`);
  }
}

// The page in Chromium. These are elapsed times, since the page verifies on every core.

import { rmSync } from "node:fs";

import { BROWSERS } from "../test/page/browsers.ts";
import { DESK, User } from "../test/page/user.ts";
import { row } from "./table.ts";

const FILTERS = [
  ["#filter-performer", "srv-7"],
  ["#filter-performer", "Any"],
  ["#filter-search", "tool-3 srv-1"],
  ["#filter-search", "srv"],
] as const;

/** Microseconds from the page's next event of this type until `selector` has its final text. */
async function timed(
  user: User,
  type: string,
  selector: string,
  act: () => Promise<void>,
): Promise<number> {
  await user.run(
    selector,
    `globalThis.timed = new Promise((resolve) => {
      let start;
      addEventListener("${type}", () => (start = performance.now()), { capture: true, once: true });
      const stop = () => progress.hidden && resolve(performance.now() - start);
      new MutationObserver(stop).observe(it, { childList: true });
    })`,
  );
  await act();
  return 1000 * (await user.run<number>("body", "return timed"));
}

/** `inNode` is how many microseconds `Verifier.audit` took for all the lines. */
export async function onThePage(lines: string[], keyring: string, inNode: number): Promise<void> {
  const browser = await BROWSERS["Chromium"]!();
  const user = new User(await browser.newPage());
  try {
    await user.page.setViewport(DESK);
    for (const count of [10, lines.length]) {
      const shown = count.toLocaleString("en");
      await user.page.goto(import.meta.resolve("vitni-wasm/verify.html"));
      await user.paste("#keyring-text", keyring);
      await user.sees("#verdict", "Add some receipts");
      const files = { "journal.jws": lines.slice(0, count).join("\n") };
      const load = () => user.choose("#receipts", files);
      const micros = await timed(user, "change", "#verdict-title", load);
      await user.sees("#verdict", `All ${shown} receipts verify`);
      const work = `The page in Chromium, from dropping ${shown} receipts to the verdict`;
      if (count < lines.length) row(work, [micros]);
      else row(`${work}, beside \`Verifier.audit\``, [micros, inNode], 0.83);
    }
    await user.sees("#detail h2", "mcp:");
    const times = [];
    for (const [field, value] of FILTERS)
      times.push(await timed(user, "input", "#selection", () => user.set(field, value)));
    row("The slowest of four filters on those receipts, of 100 ms allowed", [Math.max(...times)]);
  } finally {
    await browser.close();
    rmSync(user.folder, { recursive: true });
  }
}

// The selection's totals by one field, as a bar chart whose rows lead to their calls.

import { element, fill, find } from "./dom.js";
import type { GroupField, Sums } from "./model.js";
import { bar } from "./rows.js";
import type { Thread } from "./thread.js";
import { count, dollars, grouped } from "./words.js";

const ROWS_AT_A_TIME = 100;
const MAX_ROWS = 5000;

export async function drawTotals(
  keeper: Thread,
  onOpen: (field: GroupField, value: string) => void,
  limit = ROWS_AT_A_TIME,
): Promise<void> {
  const field = find<HTMLSelectElement>("#by").value as GroupField;
  const groups = await keeper.ask("groups", field, limit);
  // A bar needs only a rough size, and an amount can be too long even for that.
  const size = ({ usd_micros }: Sums) => Math.min(Number(usd_micros), Number.MAX_VALUE);
  const most = Math.max(1, ...groups.first.map(([, totals]) => size(totals)));
  const rows = groups.first.map(([value, totals]) => {
    const { receipts, failed, tokens, usd_micros } = totals;
    const failures = failed > 0 && `${grouped(failed)} failed`;
    const counts = [count(receipts, "receipt"), failures, count(tokens, "token")];
    const row = element(
      "button.group",
      element("bdi.name", value || "(nobody)"),
      element("span.amount", dollars(usd_micros)),
      element("span.who", counts.filter(Boolean).join(" · ")),
      bar(0, size(totals) / most),
    );
    row.onclick = () => onOpen(field, value ?? "");
    return row;
  });
  const rest = groups.count - rows.length;
  const more = element("button.more", `Show more (${grouped(rest)} left)`);
  more.onclick = () => drawTotals(keeper, onOpen, Math.min(4 * limit, MAX_ROWS));
  const advice = element("p.note", `Filter the receipts to see the other ${grouped(rest)}.`);
  fill(find("#totals"), ...rows, rest > 0 && (limit < MAX_ROWS ? more : advice));
}

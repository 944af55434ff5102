// The timeline's axis.

import { element, fill, find } from "./dom.js";
import type { Period } from "./model.js";
import { dateAndTime } from "./words.js";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const times = (unit: number, amounts: number[]) => amounts.map((amount) => amount * unit);
/** The round lengths of time that can lie between two marks. */
const STEPS = [
  ...times(1, [1, 2, 5, 10, 20, 50, 100, 200, 500]),
  ...times(SECOND, [1, 2, 5, 10, 15, 30]),
  ...times(MINUTE, [1, 2, 5, 10, 15, 30]),
  ...times(HOUR, [1, 2, 3, 6, 12]),
  ...times(DAY, [1, 2, 4, 7, 14, 28]),
];
const MAX_MARKS = 4;

export function drawAxis(period: Period | null): void {
  const [first, last] = period ?? [0, 0];
  const length = last - first || 1;
  const least = length / MAX_MARKS;
  const step = STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
  const marks: HTMLElement[] = [];
  // A label stands to the right of its mark, so the last stretch has no room for one.
  for (let at = Math.ceil(first / step) * step; period && at - first < 0.78 * length; at += step) {
    const [date, time] = dateAndTime(at);
    const digits = step >= MINUTE ? 5 : step >= SECOND ? 8 : 12;
    const mark = element("span", step >= DAY ? date : time.slice(0, digits));
    mark.style.left = `${(100 * (at - first)) / length}%`;
    marks.push(mark);
  }
  fill(find("#axis .marks"), ...marks);
  const [from, to] = [first, last].map((time) => dateAndTime(time).join(" ").slice(0, -4));
  fill(find("#period"), period && `From ${from} to ${to} UTC, by each performer’s own clock.`);
}

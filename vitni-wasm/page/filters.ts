// The search box and the filters.

import { element, fill, find, findAll } from "./dom.js";
import type { FilterField, GroupField, Query } from "./model.js";
import type { Thread } from "./thread.js";
import { dateAndTime } from "./words.js";

const NAMED: FilterField[] = ["performer", "method", "requester"];
/** The search box finds the rest. */
const MAX_CHOICES = 500;
const DAY_MS = 86_400_000;

const form = find<HTMLFormElement>("#filters");
const control = (name: string) => find<HTMLInputElement>(`#filter-${name}`);

/** Empties the filters, and offers the names that the receipts have. Call it before selecting. */
export async function offerChoices(keeper: Thread): Promise<void> {
  form.reset();
  const all = await Promise.all(NAMED.map((field) => keeper.ask("groups", field, MAX_CHOICES)));
  NAMED.forEach((field, at) => {
    const names = all[at]!.first.map(([name]) => name ?? "").sort(new Intl.Collator().compare);
    fill(control(field), find("option", control(field)), ...names.map(choice));
  });
}

/** An option's value is the list of the values that it selects, as JSON. */
function choice(name: string): HTMLElement {
  return Object.assign(element("option", name || "(nobody)"), { value: JSON.stringify([name]) });
}

export function onFilter(listener: () => void): void {
  form.oninput = listener;
  form.onsubmit = (event) => event.preventDefault();
  find("#unfilter").onclick = () => {
    form.reset();
    listener();
  };
}

export function isFiltered(): boolean {
  return findAll<HTMLInputElement>("input, select", form).some(({ value }) => value !== "");
}

export function filters(): [query: Query, search: string] {
  const query: Query = { where: {} };
  for (const field of [...NAMED, "status"] as const) {
    if (control(field).value) query.where[field] = JSON.parse(control(field).value);
  }
  if (control("from").value) query.from = control("from").value;
  // The form asks for the last day, and a query for the first moment after the period.
  const end = control("to").valueAsNumber + DAY_MS;
  if (new Date(end).getUTCFullYear() <= 9999) query.to = dateAndTime(end)[0];
  return [query, control("search").value];
}

/** Narrows the filters to the calls of one group. */
export function narrowTo(field: GroupField, value: string): void {
  if (field === "day") return void (control("from").value = control("to").value = value);
  const [select, wanted] = [control(field), JSON.stringify([value])];
  const isOffered = findAll<HTMLOptionElement>("option", select).some((it) => it.value === wanted);
  if (!isOffered) select.append(choice(value));
  select.value = wanted;
}

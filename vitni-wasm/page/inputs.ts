// The boxes, buttons and drops that add items, and the settings beside them.

import type { Demands } from "./check.js";
import { find, findAll, onChoose } from "./dom.js";
import type { Role } from "./items.js";
import type { NamedBlob } from "./model.js";
import { chosen, dropped } from "./read.js";

export interface Receiver {
  add(role: Role, files: NamedBlob[]): void;
  paste(role: Role, text: string): void;
  fail(why: string): void;
}

const field = (id: string) => find<HTMLInputElement>(`#${id}`);

export function listen(receiver: Receiver): void {
  for (const zone of findAll(".source")) listenAt(zone, zone.id as Role, receiver);
  const zoneOf = ({ target }: Event) => (target as Element).closest?.(".source, .comparison");
  const highlight = (zone?: Element | null) => {
    for (const other of findAll(".over")) other.classList.remove("over");
    zone?.classList.add("over");
  };
  addEventListener("dragleave", () => highlight());
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(zoneOf(event) ?? document.body);
  });
  // Files that land anywhere but in a box of their own are receipts.
  addEventListener("drop", (event) => {
    highlight();
    if (!event.dataTransfer?.types.includes("Files") || event.defaultPrevented) return;
    event.preventDefault();
    const role = (zoneOf(event)?.id || "receipts") as Role;
    dropped(event.dataTransfer).then(
      (files) => files.length > 0 && receiver.add(role, files),
      (error: Error) => receiver.fail(error.message),
    );
  });
}

function listenAt(zone: HTMLElement, role: Role, receiver: Receiver): void {
  const [box, add] = [find<HTMLTextAreaElement>("textarea", zone), find("button.add", zone)];
  onChoose(zone, (files) => receiver.add(role, chosen(files)));
  box.onpaste = (event) => {
    const text = event.clipboardData?.getData("text") ?? "";
    // Text that is pasted into the middle of typing is part of that typing.
    if (box.value.trim() || !text.trim()) return;
    event.preventDefault();
    receiver.paste(role, text);
  };
  box.oninput = () => (add.hidden = !box.value.trim());
  add.onclick = () => {
    receiver.paste(role, box.value);
    [box.value, add.hidden] = ["", true];
  };
}

export function demands(): Demands {
  const witnesses = field("witnesses");
  if (!witnesses.validity.valid)
    throw new Error("The number of witnesses has to be a whole number from 0 to 99.");
  return {
    witnesses: Number(witnesses.value),
    requireLog: field("require-log").checked,
    isShare: field("share").checked,
    isComplete: field("complete").checked,
  };
}

export function resetDemands(): void {
  field("witnesses").value = "0";
  for (const id of ["require-log", "share", "complete"]) field(id).checked = false;
}

export function emptyBoxes(): void {
  for (const box of findAll<HTMLTextAreaElement>("textarea")) box.value = "";
  for (const add of findAll("button.add")) add.hidden = true;
}

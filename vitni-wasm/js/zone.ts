// Time zones, from the runtime's own database. The wasm carries none.

import { invalid } from "./arguments.js";

const DAY_MS = 86_400_000;

/** @internal */
export interface HostZone {
  name: string;
  /** How many seconds the zone's clocks are ahead of UTC at a moment. */
  offset(unixMs: number): number;
}

/** @internal The zone of this name, or undefined for UTC. */
export function hostZone(name: string | undefined): HostZone | undefined {
  if (name === undefined) return undefined;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
  } catch {
    throw invalid("timeZone is not the name of a zone, such as Europe/Berlin");
  }
  const offsetAt = (unixMs: number): number => {
    const [, sign, hours = 0, minutes = 0] = /GMT(\D)(\d+):(\d+)/.exec(format.format(unixMs)) ?? [];
    return (sign === "+" ? 60 : -60) * (60 * Number(hours) + Number(minutes));
  };
  // Formatting takes a microsecond or two, so it is done for each receipt only on days of a change.
  const atMidnight = new Map<number, number>();
  const atStartOf = (day: number): number =>
    atMidnight.get(day) ?? atMidnight.set(day, offsetAt(day * DAY_MS)).get(day)!;
  const offset = (unixMs: number): number => {
    const day = Math.floor(unixMs / DAY_MS);
    return atStartOf(day) === atStartOf(day + 1) ? atStartOf(day) : offsetAt(unixMs);
  };
  return { name: format.resolvedOptions().timeZone, offset };
}

// Times contenders, and prints the table's rows.

export const ROUNDS = 9;

/** Microseconds of processor time. The run has to answer true. */
export function time(run: () => unknown): number {
  const start = process.cpuUsage();
  if (!run()) throw new Error("a wrong answer");
  const { user, system } = process.cpuUsage(start);
  return user + system;
}

/** The best of interleaved rounds, for each item. */
export function race(items: number, ...runs: (() => unknown)[]): number[] {
  const rounds = Array.from({ length: ROUNDS }, () => runs.map(time));
  return runs.map((_, index) => Math.min(...rounds.map((times) => times[index]!)) / items);
}

export function row(work: string, [ours = 0, peer]: number[], target?: number): void {
  const show = (micros: number) => {
    if (micros < 1000) return `${micros.toFixed(1)} µs`;
    return micros < 1e6 ? `${(micros / 1000).toFixed(2)} ms` : `${(micros / 1e6).toFixed(2)} s`;
  };
  const ratio = (peer ?? 0) / ours;
  const compared = peer ? [show(peer), `${ratio.toFixed(2)}×`] : ["", ""];
  const wanted = target ? `${target}×${ratio < target ? ": **missed**" : ""}` : "";
  console.log(`| ${[work, show(ours), ...compared, wanted].join(" | ")} |`);
}

export function list<T>(length: number, item: (n: number) => T): T[] {
  return Array.from({ length }, (_, n) => item(n + 1));
}

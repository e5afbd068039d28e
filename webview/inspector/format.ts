const counts = new Intl.NumberFormat();

export function count(value: number, noun: string): string {
  return `${counts.format(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
}

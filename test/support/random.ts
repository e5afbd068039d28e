/** A whole number below its argument. */
export type Random = (below: number) => number;

export function seeded(seed: number): Random {
  // Scrambled first, since neighbouring seeds would otherwise start alike.
  let state = ((Math.imul(seed, 0x9e3779b1) >>> 0) % 2147483646) + 1;
  return (below) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * below);
}

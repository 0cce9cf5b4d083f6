// Exact quotients. Only what comes of a division is held so; every other number is a scaled bigint.

/** `bottom` is above zero. Fractions are not reduced: their size is bounded by the expression's. */
export interface Fraction {
  top: bigint;
  bottom: bigint;
}

export const powerOfTen = (power: number): bigint => 10n ** BigInt(power);

/** `top / bottom` to the nearest whole number, with halves away from zero. */
export function roundedQuotient(top: bigint, bottom: bigint): bigint {
  const half = bottom >> 1n;
  return (top < 0n ? top - half : top + half) / bottom;
}

export function compareFractions(a: Fraction, b: Fraction): number {
  const difference = a.top * b.bottom - b.top * a.bottom;
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

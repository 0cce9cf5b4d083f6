// Exact quotients. Only floats, and what comes of a division, are held so; every other number is a scaled bigint.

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

/** A float counts as its shortest digits, so the float 0.1 equals the literal 0.1. */
export function fractionOf(float: number): Fraction {
  const [digits = "", exponent = 0] = String(float).split("e");
  const [whole = "", decimals = ""] = digits.split(".");
  const [top, power] = [BigInt(whole + decimals), Number(exponent) - decimals.length];
  return power < 0 ? { top, bottom: powerOfTen(-power) } : { top: top * powerOfTen(power), bottom: 1n };
}

/** Far more digits than a double has. */
const GUARD_DIGITS = 40;

/** The nearest double, which may be infinite. */
export function floatOf({ top, bottom }: Fraction): number {
  const decimals = Math.max(0, GUARD_DIGITS + String(bottom).length - String(top).length);
  return Number(`${(top * powerOfTen(decimals)) / bottom}e-${decimals}`) || 0;
}

export function compareFractions(a: Fraction, b: Fraction): number {
  const difference = a.top * b.bottom - b.top * a.bottom;
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

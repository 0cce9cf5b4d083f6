// Reads a float of up to 30 digits, with or without an exponent, as the double nearest to it. It gives NaN for anything
// else, and the column's rules then decide. A property test holds the two equal.
import { DOUBLE_DIGITS, EXACT_POWER, POWERS_OF_TEN } from "../../values/column-type.js";
import { MINUS, PLUS, ZERO } from "./plain-fields.js";

const LOWER_CASE = 0x20;
const E = 0x65;

export function plainFloat(bytes: Uint8Array, start: number, end: number, mark: number): number {
  const isNegative = bytes[start] === MINUS;
  if (isNegative) start++;
  // The first 15 digits that count, and the others.
  let high = 0;
  let low = 0;
  let lowDigits = 0;
  let markAt = -1;
  let at = start;
  for (; at < end; at++) {
    const digit = bytes[at]! ^ ZERO;
    if (digit > 9) {
      if (markAt >= 0 || bytes[at] !== mark) break;
      markAt = at;
    } else if (high < 1e14) high = high * 10 + digit;
    else {
      low = low * 10 + digit;
      lowDigits++;
    }
  }
  if (at - start === (markAt < 0 ? 0 : 1) || lowDigits > DOUBLE_DIGITS) return NaN;
  const power = (markAt < 0 ? 0 : markAt + 1 - at) + (at < end ? exponentAt(bytes, at, end) : 0);
  if (!(Math.abs(power) <= EXACT_POWER) || (power > 0 && lowDigits > 0)) return NaN;
  const scale = POWERS_OF_TEN[Math.abs(power)]!;
  // With both sides exact, one operation rounds rightly.
  let size = power > 0 ? high * scale : high / scale;
  if (lowDigits > 0) size = nearestQuotient(high, POWERS_OF_TEN[lowDigits]!, low, scale);
  return isNegative && size !== 0 ? -size : size;
}

function exponentAt(bytes: Uint8Array, at: number, end: number): number {
  if ((bytes[at++]! | LOWER_CASE) !== E) return NaN;
  const sign = bytes[at] === MINUS ? -1 : 1;
  if (sign < 0 || bytes[at] === PLUS) at++;
  let exponent = at < end ? 0 : NaN;
  for (; at < end; at++) exponent = (bytes[at]! ^ ZERO) < 10 ? exponent * 10 + (bytes[at]! ^ ZERO) : NaN;
  return sign * exponent;
}

/** `(high * shift + low) / divisor`, worked to about 100 bits. NaN if even those leave open which way it rounds. */
function nearestQuotient(high: number, shift: number, low: number, divisor: number): number {
  const dividend = high * shift;
  const quotient = dividend / divisor;
  const back = quotient * divisor;
  const remainder = dividend - back - productError(quotient, divisor) + (productError(high, shift) + low);
  const correction = remainder / divisor;
  const doubt = quotient * 2 ** -85;
  const nearest = quotient + (correction + doubt);
  return nearest === quotient + (correction - doubt) ? nearest : NaN;
}

/** Exactly what `a * b` loses by rounding, from halves of 26 bits whose products lose nothing (Dekker's method). */
function productError(a: number, b: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

function upperHalf(value: number): number {
  const scaled = value * (2 ** 27 + 1);
  return scaled - (scaled - value);
}

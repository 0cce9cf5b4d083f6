// Writes a wide decimal's cells as canonical text, which has every decimal of the scale.
import { DOUBLE_DIGITS, POWERS_OF_TEN } from "../../values/column-type.js";
import { copyWords } from "../../values/packed-rows.js";
import { IN_BYTES } from "./cells.js";
import { loopsOver } from "./flat-cells.js";
import { MINUS, POINT, ZERO } from "./plain-fields.js";
import type { Respeller } from "./respell.js";

const spellerFor = loopsOver((flat) => {
  const arrays = { ...flat };

  /** Writes exactly `count` digits of a number below 2^31. */
  function putDigits(number: number, at: number, count: number): number {
    const { bytes } = arrays;
    for (let i = at + count - 1; i >= at; i--, number = (number / 10) | 0) bytes[i] = ZERO + (number % 10);
    return at + count;
  }

  function putLong(number: number, at: number, count: number): number {
    if (count <= 9) return putDigits(number | 0, at, count);
    const high = Math.floor(number / 1e9);
    return putDigits((number - high * 1e9) | 0, putDigits(high | 0, at, count - 9), 9);
  }

  /** The double stands for at most 15 digits, so scaling it to as many and rounding gives exactly those. */
  function putNumber(number: number, scale: number, at: number): number {
    const { bytes } = arrays;
    if (number < 0) bytes[at++] = MINUS;
    const size = Math.abs(number);
    let wholeDigits = 0;
    while (size >= POWERS_OF_TEN[wholeDigits]!) wholeDigits++;
    const decimals = Math.min(scale, DOUBLE_DIGITS - wholeDigits);
    const whole = Math.floor(size);
    const factor = POWERS_OF_TEN[decimals]!;
    at = putLong(whole, at, wholeDigits || 1);
    if (scale > 0) bytes[at++] = POINT;
    return putLong(Math.floor(size * factor + 0.5) - whole * factor, at, decimals);
  }

  return (first: number, stop: number, at: number, scale: number): number => {
    const { bytes, view, numbers, starts, ends } = arrays;
    for (let cell = first; cell < stop; cell++) {
      const number = numbers[cell]!;
      if (number !== number) continue;
      const start = at;
      if (number === IN_BYTES) at = copyWords(view, starts[cell]!, ends[cell]! - starts[cell]!, view, at);
      else at = putNumber(number, scale, at);
      let point = start;
      while (point < at && bytes[point] !== POINT) point++;
      if (point === at && scale > 0) bytes[at++] = POINT;
      while (scale > 0 && at <= point + scale) bytes[at++] = ZERO;
      numbers[cell] = IN_BYTES;
      starts[cell] = start;
      ends[cell] = at;
    }
    return at;
  };
});

export function wideDecimalSpeller(scale: number): Respeller {
  // A number's sign, whole digits and point, then the decimals.
  return {
    growth: DOUBLE_DIGITS + 2 + scale,
    respell: (flat, first, stop, at) => spellerFor(flat)(first, stop, at, scale),
  };
}

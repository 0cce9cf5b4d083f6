// Single-precision numbers. Widened to a double, one shows digits that it never had.
import { doubleText } from "./canonical.js";
import { EXACT_POWER, POWERS_OF_TEN } from "./column-type.js";

const MOST_DIGITS = 9;
/** Any number of up to this many digits survives single precision. */
const SOUND_DIGITS = 6;

/** The double of the fewest digits that give this single-precision number. */
export function shortestReal(value: number): number {
  const whole = Math.floor(Math.log10(Math.abs(value))) + 1;
  // Most can be rounded without making a string.
  const isQuick = whole <= SOUND_DIGITS && MOST_DIGITS - whole <= EXACT_POWER && value !== 0;
  for (let digits = isQuick ? SOUND_DIGITS : 1; digits <= MOST_DIGITS; digits++) {
    const power = isQuick ? POWERS_OF_TEN[digits - whole]! : 0;
    const rounded = isQuick
      ? (Math.sign(value) * Math.round(Math.abs(value) * power)) / power
      : Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

export const realText = (value: number): string => doubleText(shortestReal(value));

// Reads the numbers that `plainNumber` leaves: those of many digits, with thousands grouped, or with decimals to drop.
// Anything else, right or wrong, is left to the column's rules. A property test holds the two equal.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { DOUBLE_DIGITS, POWERS_OF_TEN } from "../../values/column-type.js";
import { POINT_ONLY_SCALE } from "../../values/parsers/number.js";
import { IN_BYTES } from "./cells.js";
import { loopsOver } from "./flat-cells.js";
import { COMMA, MINUS, PLUS, POINT, ZERO, type NumberForm } from "./plain-fields.js";
import type { Respeller } from "./respell.js";
import { UNDECIDED } from "./type-fields.js";

const LONGEST = 60;
/** An integer of so many digits fits in 64 bits unless it starts with a 9. */
const INTEGER_DIGITS = 19;
/** A long number is held against `min` and `max` as a double, so one that comes this close is left to the rules. */
const MARGIN = 1e-12;

interface LongForm extends NumberForm {
  isInteger: boolean;
  isMarkStated: boolean;
  dropsDigits: boolean;
  rounds: boolean;
  min: number;
  max: number;
}

const readerFor = loopsOver((flat) => {
  // The number in hand is `digits[0 .. count)`, with its mark before `point`. The first is a zero, for a carry.
  const arrays = { ...flat, digits: new Uint8Array(LONGEST + 1), number: { count: 0, point: 0 } };

  /** Takes a field without its sign. Returns whether it is a number with one meaning. */
  function readDigits(start: number, end: number, form: LongForm): boolean {
    const { bytes, digits, number } = arrays;
    const separator = form.mark === POINT ? COMMA : POINT;
    let count = 1;
    let groups = 0;
    let at = start;
    digits[0] = 0;
    for (let groupAt = 1; ; at++, groups++, groupAt = count) {
      for (let digit; at < end && (digit = bytes[at]! ^ ZERO) < 10; at++) digits[count++] = digit;
      if (groups > 0 && count - groupAt !== 3) return false;
      if (at === end || bytes[at] !== separator) break;
      if (groups === 0 && (count === 1 || count > 4 || digits[1] === 0)) return false;
    }
    let point = count;
    if (at < end) {
      if (bytes[at++] !== form.mark) return false;
      for (let digit; at < end && (digit = bytes[at]! ^ ZERO) < 10; at++) digits[count++] = digit;
      // Unless the spec names the mark, `1.500` may be fifteen hundred, and so may `1,500`.
      if (at < end || (!form.isMarkStated && form.scale < POINT_ONLY_SCALE && count - point === 3 && point <= 4))
        return false;
    } else {
      if ((groups === 1 && !form.isMarkStated) || form.implied < 0) return false;
      point -= form.implied;
    }
    number.count = count;
    number.point = point;
    return count > 1 && point > 0;
  }

  /** Drops the decimals that the column does not keep, and trailing zeros. Returns whether it may. */
  function shorten(form: LongForm): boolean {
    const { digits, number } = arrays;
    const kept = number.point + form.scale;
    let { count } = number;
    if (count > kept && form.dropsDigits) {
      count = kept;
      if (form.rounds && digits[kept]! >= 5) for (let at = kept - 1; ++digits[at]! === 10;) digits[at--] = 0;
    }
    while (count > number.point && digits[count - 1] === 0) count--;
    number.count = count;
    return count <= kept;
  }

  function spell(first: number, isNegative: boolean, at: number): number {
    const { bytes, digits, number } = arrays;
    const { count, point } = number;
    if (isNegative) bytes[at++] = MINUS;
    for (let i = Math.min(first, point - 1); i < point; i++) bytes[at++] = digits[i]! | ZERO;
    if (count > point) bytes[at++] = POINT;
    for (let i = point; i < count; i++) bytes[at++] = digits[i]! | ZERO;
    return at;
  }

  return (firstCell: number, stop: number, at: number, form: LongForm): number => {
    const { bytes, numbers, starts, ends, digits, number } = arrays;
    for (let cell = firstCell; cell < stop; cell++) {
      if (numbers[cell] !== UNDECIDED) continue;
      let start = starts[cell]!;
      let end = ends[cell]!;
      if (start === end || end - start > LONGEST) continue;
      let isNegative = bytes[start] === MINUS;
      if (isNegative || bytes[start] === PLUS) start++;
      else if ((isNegative = bytes[end - 1] === MINUS)) end--;
      if (!readDigits(start, end, form) || !shorten(form)) continue;

      const { count, point } = number;
      let first = 0;
      while (first < point && digits[first] === 0) first++;
      const isTooLarge = form.isInteger
        ? point - first >= (digits[first] === 9 ? INTEGER_DIGITS : INTEGER_DIGITS + 1)
        : point - first > form.wholeDigits;
      if (isTooLarge) continue;

      const isLong = count - first > DOUBLE_DIGITS;
      if (!isLong || form.min > -Number.MAX_VALUE || form.max < Number.MAX_VALUE) {
        let units = 0;
        for (let i = first; i < count; i++) units = units * 10 + digits[i]!;
        const size = units / POWERS_OF_TEN[count - point]!;
        const value = isNegative && units !== 0 ? -size : size;
        const margin = isLong ? size * MARGIN : 0;
        if (!(value - margin >= form.min && value + margin <= form.max)) continue;
        numbers[cell] = value;
      }
      if (!isLong) continue;
      numbers[cell] = IN_BYTES;
      starts[cell] = at;
      ends[cell] = at = spell(first, isNegative, at);
    }
    return at;
  };
});

export function longNumbers(column: ColumnSpec, plain: NumberForm, min: number, max: number): Respeller {
  const form: LongForm = {
    ...plain,
    isInteger: column.type === "integer",
    isMarkStated: column.decimalMark !== undefined,
    dropsDigits: column.extraDigits !== undefined,
    rounds: column.extraDigits === "round",
    min,
    max,
  };
  // It may gain a zero before its mark, and a mark that was implied.
  return { growth: 2, respell: (flat, first, stop, at) => readerFor(flat)(first, stop, at, form) };
}

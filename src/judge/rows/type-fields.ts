// The hot loops of typing. There is one for each kind, so that each is small enough to be compiled whole.
// Each takes one column's cells, and returns how many it leaves undecided.
import { IN_BYTES } from "./cells.js";
import { loopsOver } from "./flat-cells.js";
import {
  plainDate,
  plainNumber,
  plainZoned,
  type DateForm,
  type NumberForm,
  type plainBoolean,
} from "./plain-fields.js";
import { plainFloat } from "./plain-float.js";

/** In `numbers`, while it is being filled: the column's rules must decide. */
export const UNDECIDED = -1e300;

/** What tells that a field is plain enough to be typed from its bytes. */
export interface Plainness {
  /** What an empty field is: NULL or undecided. */
  empty: number;
  /** The most bytes of a field that may be plain. */
  length: number;
  /** Whether the rules trim the spaces inside quotes too. */
  trimsQuoted: boolean;
  nulls: Uint8Array[];
}

export type FieldTyper = ReturnType<typeof fieldTyperFor>;

export const fieldTyperFor = loopsOver((flat) => {
  const arrays = { ...flat, bounds: new Int32Array(flat.room) };

  /** Trims and unquotes a field of each record. An undecided cell has no bytes if only the rules can read it. */
  function locate(first: number, stop: number, field: number, stride: number, quote: number, plainness: Plainness) {
    const { bytes, bounds, numbers, starts, ends } = arrays;
    const { empty, trimsQuoted, length, nulls } = plainness;
    const anyNulls = nulls.length > 0;
    let undecided = 0;
    for (let cell = first, at = field; cell < stop; cell++, at += stride) {
      let start = bounds[at]! + 1;
      let end = bounds[at + 1]!;
      while (start < end && isSpace(bytes[start]!)) start++;
      while (end > start && isSpace(bytes[end - 1]!)) end--;
      let isPlain = true;
      if (quote >= 0 && start < end && bytes[start] === quote) {
        start++;
        end--;
        isPlain = !holds(bytes, start, end, quote);
        if (trimsQuoted && (isSpace(bytes[start]!) || isSpace(bytes[end - 1]!))) {
          isPlain = false;
          end = start;
        }
      } else if (end - start > length && length > 0 && holds(bytes, start, end, quote)) {
        // Its quotes are not doubled ones.
        isPlain = false;
        end = start;
      }
      if (anyNulls && isPlain && isListed(bytes, start, end, nulls)) end = start;
      const number = !isPlain ? UNDECIDED : start === end ? empty : end - start <= length ? IN_BYTES : UNDECIDED;
      if (number === UNDECIDED) undecided++;
      numbers[cell] = number;
      starts[cell] = start;
      ends[cell] = end;
    }
    return undecided;
  }

  function typeNumbers(first: number, stop: number, form: NumberForm, min: number, max: number): number {
    const { bytes, numbers, starts, ends } = arrays;
    let undecided = 0;
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== IN_BYTES) continue;
      const number = plainNumber(bytes, starts[cell]!, ends[cell]!, form);
      numbers[cell] = number >= min && number <= max ? number : (undecided++, UNDECIDED);
    }
    return undecided;
  }

  /** Not a parameter of `typeNumbers`, where a second reader would slow the first. */
  function typeZoned(first: number, stop: number, form: NumberForm, min: number, max: number): number {
    const { bytes, numbers, starts, ends } = arrays;
    let undecided = 0;
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== IN_BYTES) continue;
      const number = plainZoned(bytes, starts[cell]!, ends[cell]!, form);
      numbers[cell] = number >= min && number <= max ? number : (undecided++, UNDECIDED);
    }
    return undecided;
  }

  function typeFloats(first: number, stop: number, form: NumberForm, min: number, max: number): number {
    const { bytes, numbers, starts, ends } = arrays;
    let undecided = 0;
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== IN_BYTES) continue;
      const number = plainFloat(bytes, starts[cell]!, ends[cell]!, form.mark);
      numbers[cell] = number >= min && number <= max ? number : (undecided++, UNDECIDED);
    }
    return undecided;
  }

  function typeDates(first: number, stop: number, form: DateForm, short: DateForm, min: number, max: number): number {
    const { bytes, numbers, starts, ends } = arrays;
    let undecided = 0;
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== IN_BYTES) continue;
      const date = plainDate(bytes, starts[cell]!, ends[cell]!, ends[cell]! - starts[cell]! === 8 ? short : form);
      numbers[cell] = date > 0 && date >= min && date <= max ? date : (undecided++, UNDECIDED);
    }
    return undecided;
  }

  function typeOthers(first: number, stop: number, read: typeof plainBoolean): number {
    const { bytes, numbers, starts, ends } = arrays;
    let undecided = 0;
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== IN_BYTES) continue;
      const number = read(bytes, starts[cell]!, ends[cell]!);
      numbers[cell] = number >= 0 ? number : (undecided++, UNDECIDED);
    }
    return undecided;
  }

  return { ...arrays, locate, typeNumbers, typeFloats, typeZoned, typeDates, typeOthers };
});

function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === 0x09;
}

function holds(bytes: Uint8Array, start: number, end: number, byte: number): boolean {
  while (start < end && bytes[start] !== byte) start++;
  return start < end;
}

export function isListed(bytes: Uint8Array, start: number, end: number, list: Uint8Array[]): boolean {
  for (const listed of list) {
    if (listed.length !== end - start) continue;
    let same = 0;
    while (same < listed.length && listed[same] === bytes[start + same]) same++;
    if (same === listed.length) return true;
  }
  return false;
}

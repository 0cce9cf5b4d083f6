// Reads the commonest spellings straight from bytes. Each function gives NaN (a date 0) for anything else, right or wrong,
// and the column's rules then decide. A property test holds the two equal.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { DOUBLE_DIGITS, POWERS_OF_TEN } from "../../values/column-type.js";
import { isRealDate } from "../../values/dates.js";
import { OVERPUNCHED } from "../../values/parsers/stored.js";
import type { DoubtChecks } from "../../values/reading.js";
import { IN_BYTES } from "./cells.js";

export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const ZERO = 0x30;
export const COLON = 0x3a;

/** Ten or more if the byte is no digit. */
const digitAt = (bytes: Uint8Array, at: number) => bytes[at]! ^ ZERO;

export interface NumberForm {
  scale: number;
  wholeDigits: number;
  mark: number;
  otherMark: number;
  /** The decimals of a number without a mark, or -1 if one with leading zeros is in doubt. */
  implied: number;
}

export function numberForm(column: ColumnSpec, checks: DoubtChecks): NumberForm {
  const scale = column.scale ?? 0;
  const mark = column.decimalMark === "," ? COMMA : POINT;
  // A comma with one or two digits after it cannot be grouping thousands.
  const otherMark = column.decimalMark === undefined && scale < 3 ? COMMA : mark;
  const implied = column.impliedDecimals ? scale : checks.refusesZeroPadded ? -1 : 0;
  return { scale, wholeDigits: (column.precision ?? DOUBLE_DIGITS) - scale, mark, otherMark, implied };
}

export function plainNumber(bytes: Uint8Array, start: number, end: number, form: NumberForm): number {
  const negative = bytes[start] === MINUS;
  if (negative) start++;
  if (end - start > DOUBLE_DIGITS + 1) return NaN;
  let units = 0;
  let markAt = -1;
  for (let at = start; at < end; at++) {
    const digit = digitAt(bytes, at);
    if (digit < 10) units = units * 10 + digit;
    else if (markAt < 0 && (bytes[at] === form.mark || bytes[at] === form.otherMark)) markAt = at;
    else return NaN;
  }
  let whole = (markAt < 0 ? end : markAt) - start;
  let decimals = markAt < 0 ? 0 : end - markAt - 1;
  if (form.implied !== 0 && markAt < 0) {
    if (form.implied > 0) whole -= decimals = form.implied;
    else if (digitAt(bytes, start) === 0) return NaN;
  }
  if (whole <= 0 || whole > form.wholeDigits || decimals > form.scale || whole + decimals > DOUBLE_DIGITS) return NaN;
  if (markAt >= 0 && decimals === 0) return NaN;
  const number = decimals === 0 ? units : units / POWERS_OF_TEN[decimals]!;
  return negative && units !== 0 ? -number : number;
}

/** For each byte that is an overpunched digit, that digit and one more, with its sign. */
const PUNCHED = Int8Array.from({ length: 256 }, (_, byte) => {
  const punched = byte < 0x80 ? OVERPUNCHED.get(String.fromCharCode(byte)) : undefined;
  return punched ? (punched.digit + 1) * (punched.negative ? -1 : 1) : 0;
});

export function plainZoned(bytes: Uint8Array, start: number, end: number, form: NumberForm): number {
  const last = PUNCHED[bytes[end - 1]!]!;
  if (last === 0) return plainNumber(bytes, start, end, form);
  let units = 0;
  for (let at = start; at < end - 1; at++) units = digitAt(bytes, at) < 10 ? units * 10 + digitAt(bytes, at) : NaN;
  units = units * 10 + Math.abs(last) - 1;
  if (form.implied < 0 || form.implied >= DOUBLE_DIGITS) return NaN;
  if (!(units < POWERS_OF_TEN[Math.min(form.wholeDigits + form.implied, DOUBLE_DIGITS)]!)) return NaN;
  const number = units / POWERS_OF_TEN[form.implied]!;
  return last < 0 && units !== 0 ? -number : number;
}

/** A date of fixed width: where its parts start, and the bytes between them. */
export interface DateForm {
  length: number;
  year: number;
  month: number;
  day: number;
  /** Each separator's place, then its byte. */
  separators: Int32Array;
}

/** Null for a format with anything but `yyyy`, `MM` and `dd`, once each, and plain separators. */
export function dateForm(format: string): DateForm | null {
  const rest = format.replace("yyyy", "").replace("MM", "").replace("dd", "");
  if (!/^[./-]*$/.test(rest) || rest.length !== format.length - 8) return null;
  const separators = Int32Array.from(
    [...format.matchAll(/[./-]/g)].flatMap((found) => [found.index, found[0].charCodeAt(0)]),
  );
  const [year, month, day] = [format.indexOf("yyyy"), format.indexOf("MM"), format.indexOf("dd")];
  return { length: format.length, year, month, day, separators };
}

/** Far below zero unless both are digits. */
export function twoDigitsAt(bytes: Uint8Array, at: number): number {
  const tens = digitAt(bytes, at);
  const ones = digitAt(bytes, at + 1);
  return tens > 9 || ones > 9 ? -10000 : tens * 10 + ones;
}

/** The date as the number yyyymmdd, or 0. */
export function plainDate(bytes: Uint8Array, start: number, end: number, form: DateForm): number {
  const { separators } = form;
  if (end - start !== form.length) return 0;
  for (let i = 0; i < separators.length; i += 2) if (bytes[start + separators[i]!] !== separators[i + 1]) return 0;
  const year = twoDigitsAt(bytes, start + form.year) * 100 + twoDigitsAt(bytes, start + form.year + 2);
  const month = twoDigitsAt(bytes, start + form.month);
  const day = twoDigitsAt(bytes, start + form.day);
  const isInEveryMonth = year > 0 && month > 0 && month <= 12 && day > 0 && day <= 28;
  return isInEveryMonth || isRealDate(year, month, day) ? year * 10000 + month * 100 + day : 0;
}

export const ISO_DATE = dateForm("yyyy-MM-dd")!;
export const COMPACT_DATE = dateForm("yyyyMMdd")!;

/** A time that is canonical text already stays in its bytes. */
export function plainTime(bytes: Uint8Array, start: number, end: number): number {
  if (end - start === 15) {
    const fraction = twoDigitsAt(bytes, start + 9) + twoDigitsAt(bytes, start + 11) + twoDigitsAt(bytes, start + 13);
    if (fraction <= 0 || bytes[start + 8] !== POINT) return NaN;
  } else if (end - start !== 8) return NaN;
  if (bytes[start + 2] !== COLON || bytes[start + 5] !== COLON) return NaN;
  const hour = twoDigitsAt(bytes, start);
  const minute = twoDigitsAt(bytes, start + 3);
  const second = twoDigitsAt(bytes, start + 6);
  return (hour | minute | second) >= 0 && hour < 24 && minute < 60 && second < 60 ? IN_BYTES : NaN;
}

/** So does a timestamp, once a `T` has been made a space. */
export function plainTimestamp(bytes: Uint8Array, start: number, end: number): number {
  if (plainTime(bytes, start + 11, end) !== IN_BYTES) return NaN;
  if (bytes[start + 10] === 0x54) bytes[start + 10] = 0x20;
  return bytes[start + 10] === 0x20 && plainDate(bytes, start, start + 10, ISO_DATE) > 0 ? IN_BYTES : NaN;
}

/** `1`, `Y` and `T`, or `0`, `N` and `F`. */
export function plainBoolean(bytes: Uint8Array, start: number, end: number): number {
  const byte = end - start === 1 ? bytes[start] : 0;
  return byte === 0x31 || byte === 0x59 || byte === 0x54
    ? 1
    : byte === 0x30 || byte === 0x4e || byte === 0x46
      ? 0
      : NaN;
}

// Reads the commonest spellings straight from bytes. Each function gives NaN for anything else, right or wrong,
// and the column's rules then decide. A property test holds the two equal.
import type { ColumnSpec } from "../spec/entity-spec.js";
import { DOUBLE_DIGITS } from "../values/column-type.js";
import { isRealDate } from "../values/dates.js";
import { POWERS_OF_TEN } from "./cells.js";

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
const COMMA = 0x2c;

export interface NumberForm {
  scale: number;
  wholeDigits: number;
  mark: number;
  otherMark: number;
}

export function numberForm(column: ColumnSpec): NumberForm {
  const scale = column.scale ?? 0;
  const mark = column.decimalMark === "," ? COMMA : POINT;
  // A comma with one or two digits after it cannot be grouping thousands.
  const otherMark = column.decimalMark === undefined && scale < 3 ? COMMA : mark;
  return { scale, wholeDigits: (column.precision ?? DOUBLE_DIGITS) - scale, mark, otherMark };
}

export function plainNumber(bytes: Uint8Array, start: number, end: number, form: NumberForm): number {
  const negative = bytes[start] === MINUS;
  if (negative) start++;
  let units = 0;
  let markAt = -1;
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (byte >= ZERO && byte <= ZERO + 9) units = units * 10 + (byte - ZERO);
    else if (markAt < 0 && (byte === form.mark || byte === form.otherMark)) markAt = at;
    else return NaN;
  }
  const whole = (markAt < 0 ? end : markAt) - start;
  const decimals = markAt < 0 ? 0 : end - markAt - 1;
  if (whole === 0 || whole > form.wholeDigits || decimals > form.scale || whole + decimals > DOUBLE_DIGITS) return NaN;
  if (markAt >= 0 && decimals === 0) return NaN;
  const number = decimals === 0 ? units : units / POWERS_OF_TEN[decimals]!;
  return negative && units !== 0 ? -number : number;
}

/** A date of fixed width: where its parts start, and the bytes between them (0 for a digit). */
export interface DateForm {
  template: Uint8Array;
  year: number;
  month: number;
  day: number;
}

/** Null for a format with anything but `yyyy`, `MM` and `dd`, once each, and plain separators. */
export function dateForm(format: string): DateForm | null {
  const template = format.replace("yyyy", "\0\0\0\0").replace("MM", "\0\0").replace("dd", "\0\0");
  if (!/^[\0./-]+$/.test(template) || template.split("\0").length !== 9) return null;
  return {
    template: Buffer.from(template),
    year: format.indexOf("yyyy"),
    month: format.indexOf("MM"),
    day: format.indexOf("dd"),
  };
}

function twoDigits(bytes: Uint8Array, at: number): number {
  return bytes[at]! * 10 + bytes[at + 1]! - 11 * ZERO;
}

function fits(bytes: Uint8Array, start: number, template: Uint8Array): boolean {
  for (let i = 0; i < template.length; i++) {
    const byte = bytes[start + i]!;
    if (template[i] === 0 ? byte < ZERO || byte > ZERO + 9 : byte !== template[i]) return false;
  }
  return true;
}

/** The date as the number yyyymmdd. */
export function plainDate(bytes: Uint8Array, start: number, end: number, form: DateForm): number {
  if (end - start !== form.template.length || !fits(bytes, start, form.template)) return NaN;
  const year = twoDigits(bytes, start + form.year) * 100 + twoDigits(bytes, start + form.year + 2);
  const month = twoDigits(bytes, start + form.month);
  const day = twoDigits(bytes, start + form.day);
  return isRealDate(year, month, day) ? year * 10000 + month * 100 + day : NaN;
}

export const ISO_DATE = dateForm("yyyy-MM-dd")!;
export const COMPACT_DATE = dateForm("yyyyMMdd")!;
const TIME = Buffer.from("\0\0:\0\0:\0\0");
const MICROSECONDS = Buffer.from(".\0\0\0\0\0\0");

/** Whether the bytes are a timestamp's canonical text, once a `T` has been made a space. */
export function isPlainTimestamp(bytes: Uint8Array, start: number, end: number): boolean {
  if (end - start === 26) {
    const isZero = twoDigits(bytes, start + 20) + twoDigits(bytes, start + 22) + twoDigits(bytes, start + 24) === 0;
    if (isZero || !fits(bytes, start + 19, MICROSECONDS)) return false;
  } else if (end - start !== 19) return false;
  if (bytes[start + 10] === 0x54) bytes[start + 10] = 0x20;
  if (bytes[start + 10] !== 0x20 || !fits(bytes, start + 11, TIME)) return false;
  const isTime =
    twoDigits(bytes, start + 11) < 24 && twoDigits(bytes, start + 14) < 60 && twoDigits(bytes, start + 17) < 60;
  return isTime && plainDate(bytes, start, start + 10, ISO_DATE) > 0;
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

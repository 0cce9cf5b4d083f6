// Values as PostgreSQL's binary COPY has them. These run for every cell of a load, so they make no string or object.
import { POWERS_OF_TEN } from "./column-type.js";

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
const NUMERIC_HEADER_BYTES = 8;

/** Days since 2000-01-01, of a date as the number yyyymmdd. Years count from March, so that a leap day ends its year. */
export function copyDays(date: number): number {
  const years = (date / 10000) | 0;
  const month = ((date - years * 10000) / 100) | 0;
  const isEarly = (month - 3) >>> 31;
  const year = years - isEarly;
  const dayOfYear = (((153 * (month - 3 + 12 * isEarly) + 2) / 5) | 0) + (date - years * 10000 - month * 100);
  const centuries = (year / 100) | 0;
  return year * 365 + (year >> 2) - centuries + (centuries >> 2) + dayOfYear - 730_426;
}

const twoDigits = (from: DataView, at: number) => (from.getUint8(at) & 15) * 10 + (from.getUint8(at + 1) & 15);

/** From canonical text. */
export function writeTimestamp(from: DataView, start: number, end: number, to: DataView, at: number): void {
  const year = twoDigits(from, start) * 100 + twoDigits(from, start + 2);
  const days = copyDays(year * 10000 + twoDigits(from, start + 5) * 100 + twoDigits(from, start + 8));
  writeMicroseconds(from, start + 11, end, to, at, days);
}

/** From canonical text. */
export function writeTime(from: DataView, start: number, end: number, to: DataView, at: number): void {
  writeMicroseconds(from, start, end, to, at, 0);
}

/** Microseconds since 2000 outgrow a double, so they go in halves: 2^26 seconds are 15625 * 2^32. */
function writeMicroseconds(from: DataView, start: number, end: number, to: DataView, at: number, days: number): void {
  const time = twoDigits(from, start) * 3600 + twoDigits(from, start + 3) * 60 + twoDigits(from, start + 6);
  const seconds = days * 86_400 + time;
  let micros = 0;
  for (let i = start + 9; i < start + 15; i++) micros = micros * 10 + (i < end ? from.getUint8(i) - ZERO : 0);
  const spans = Math.floor(seconds / 2 ** 26);
  const rest = (seconds - spans * 2 ** 26) * 1e6 + micros;
  to.setInt32(at, spans * 15_625 + Math.floor(rest / 2 ** 32));
  to.setUint32(at + 4, rest >>> 0);
}

/** A `numeric` is a header, then groups of four digits that line up with the point. The server drops leading zeros. */
export function numericBytes(wholeDigits: number, scale: number): number {
  return NUMERIC_HEADER_BYTES + 2 * (((wholeDigits + 3) >> 2) + ((scale + 3) >> 2));
}

function writeNumericHeader(to: DataView, at: number, size: number, negative: boolean, scale: number): void {
  const groups = (size - NUMERIC_HEADER_BYTES) >> 1;
  const weight = groups - 1 - ((scale + 3) >> 2);
  to.setInt32(at, (groups << 16) | (weight & 0xffff));
  to.setInt32(at + 4, (negative ? 0x4000_0000 : 0) | scale);
}

/** The double stands for at most 15 digits, so scaling and rounding it gives exactly those. */
export function writeDecimal(value: number, scale: number, to: DataView, at: number, size: number): void {
  writeNumericHeader(to, at, size, value < 0, scale);
  let units = Math.floor(Math.abs(value) * POWERS_OF_TEN[scale]! + 0.5);
  let base = POWERS_OF_TEN[scale & 3 || 4]!;
  let padding = POWERS_OF_TEN[-scale & 3]!;
  for (let group = size - 2; group >= NUMERIC_HEADER_BYTES; group -= 2, base = 10_000, padding = 1) {
    const higher = Math.floor(units / base);
    to.setInt16(at + group, (units - higher * base) * padding);
    units = higher;
  }
}

/** From canonical text. */
export function writeWideDecimal(from: DataView, start: number, end: number, to: DataView, at: number, size: number) {
  const negative = from.getUint8(start) === MINUS;
  if (negative) start++;
  let point = start;
  while (point < end && from.getUint8(point) !== POINT) point++;
  const scale = Math.max(end - point - 1, 0);
  writeNumericHeader(to, at, size, negative, scale);
  let i = point - 2 * (size - numericBytes(0, scale));
  for (let group = NUMERIC_HEADER_BYTES; group < size; group += 2) {
    if (i === point) i++;
    let digits = 0;
    for (const stop = i + 4; i < stop; i++)
      digits = digits * 10 + (i >= start && i < end ? from.getUint8(i) - ZERO : 0);
    to.setInt16(at + group, digits);
  }
}

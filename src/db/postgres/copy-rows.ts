// Packed rows to COPY's binary format. This runs for every cell of a load, so it makes no string or object.
import { copyOfBytes, type Arena } from "../../values/arena.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import {
  bufferOf,
  copyWords,
  DOUBLE_TAG,
  INT64_TAG,
  NULL_TAG,
  type RowBlock,
  sizeOfTag,
  viewOf,
} from "../../values/packed-rows.js";
import type { TableColumn } from "../database.js";

const BYTES = 0;
const INTEGER = 1;
const DECIMAL = 2;
const DATE = 3;
const TIMESTAMP = 4;
const BOOLEAN = 5;
const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
/** The most that a cell grows by: its length, and a number's header and padding. */
const CELL_GROWTH = 16;

export const COPY_HEADER = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");
export const COPY_TRAILER = Buffer.from([0xff, 0xff]);

const KINDS = {
  text: BYTES,
  binary: BYTES,
  integer: INTEGER,
  decimal: DECIMAL,
  date: DATE,
  timestamp: TIMESTAMP,
  boolean: BOOLEAN,
};
const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));

const writerFor = withFixedArrays(2 ** 21, (room) => {
  const [packed, output] = [new Uint8Array(room + 8), new Uint8Array(2 * room + 8)];
  const arrays = {
    packed,
    output,
    from: viewOf(packed),
    to: viewOf(output),
    kinds: new Uint8Array(2 ** 16),
    scales: new Uint8Array(2 ** 16),
  };

  /** Returns where the row ends in the output. */
  function writeRow(offset: number, width: number, at: number): number {
    const { packed, from, to, kinds, scales } = arrays;
    let tagAt = offset + 2;
    let start = tagAt + from.getUint16(offset, true);
    to.setInt16(at, width);
    at += 2;
    for (let cell = 0; cell < width; cell++) {
      let byte = packed[tagAt++]!;
      let tag = byte & 0x7f;
      while (byte >= 0x80) tag = (tag << 7) | ((byte = packed[tagAt++]!) & 0x7f);
      const body = at + 4;
      if (tag === NULL_TAG) {
        to.setInt32(at, -1);
        at = body;
        continue;
      }
      const kind = kinds[cell];
      const size = sizeOfTag(tag);
      let next;
      if (kind === BYTES || tag === INT64_TAG) next = copyWords(from, start, size, to, body);
      else if (kind === INTEGER) next = writeInteger(from.getInt32(start) >> (32 - 8 * size), to, body);
      else if (kind === DATE) next = writeDate(from, start, to, body);
      else if (tag === DOUBLE_TAG) next = writeDouble(from.getFloat64(start), scales[cell]!, to, body);
      else if (kind === TIMESTAMP) next = writeTimestamp(from, start, start + size, to, body);
      else if (kind === BOOLEAN) next = copyWords(from, start, 1, to, body);
      else next = writeWideDecimal(from, start, start + size, to, body);
      to.setInt32(at, next - body);
      start += size;
      at = next;
    }
    return at;
  }

  return { ...arrays, writeRow };
});

export function copyRows({ bytes, offsets, lines }: RowBlock, columns: TableColumn[], arena: Arena): Buffer {
  const width = columns.length;
  const size = offsets[lines.length]!;
  const writer = writerFor(Math.max(size, (lines.length * width * CELL_GROWTH + size + 1) >>> 1));
  bufferOf(bytes).copy(writer.packed, 0, 0, size);
  writer.kinds.set(columns.map((column) => KINDS[column.type]));
  writer.scales.set(columns.map((column) => column.scale ?? 0));
  let at = 0;
  for (let row = 0; row < lines.length; row++) at = writer.writeRow(offsets[row]!, width, at);
  return copyOfBytes(arena, writer.output.subarray(0, at));
}

function writeInteger(value: number, to: DataView, at: number): number {
  to.setInt32(at, value >> 31);
  to.setInt32(at + 4, value);
  return at + 8;
}

const twoDigits = (from: DataView, at: number) => (from.getUint8(at) & 15) * 10 + (from.getUint8(at + 1) & 15);

/** Days since 2000-01-01. Years are counted from March, so that a leap day is the last of its year. */
function daysOf(from: DataView, at: number): number {
  const month = twoDigits(from, at + 5);
  const year = twoDigits(from, at) * 100 + twoDigits(from, at + 2) - (month < 3 ? 1 : 0);
  const dayOfYear = (((153 * (month < 3 ? month + 9 : month - 3) + 2) / 5) | 0) + twoDigits(from, at + 8);
  return year * 365 + (year >> 2) - ((year / 100) | 0) + ((year / 400) | 0) + dayOfYear - 730_426;
}

function writeDate(from: DataView, start: number, to: DataView, at: number): number {
  to.setInt32(at, daysOf(from, start));
  return at + 4;
}

/** Microseconds since 2000 outgrow a double, so they are worked out in halves: 2^26 seconds are 15625 * 2^32. */
function writeTimestamp(from: DataView, start: number, end: number, to: DataView, at: number): number {
  const time = twoDigits(from, start + 11) * 3600 + twoDigits(from, start + 14) * 60 + twoDigits(from, start + 17);
  const seconds = daysOf(from, start) * 86_400 + time;
  let micros = 0;
  for (let i = start + 20; i < start + 26; i++) micros = micros * 10 + (i < end ? from.getUint8(i) - ZERO : 0);
  const spans = Math.floor(seconds / 2 ** 26);
  const rest = (seconds - spans * 2 ** 26) * 1e6 + micros;
  to.setInt32(at, spans * 15_625 + Math.floor(rest / 2 ** 32));
  to.setUint32(at + 4, rest >>> 0);
  return at + 8;
}

/** A `numeric` is this header, then groups of four digits that line up with the point. */
function writeNumericHeader(to: DataView, at: number, groups: number, negative: boolean, scale: number): number {
  to.setInt16(at, groups);
  to.setInt16(at + 2, groups - 1 - ((scale + 3) >> 2));
  to.setInt16(at + 4, negative ? 0x4000 : 0);
  to.setInt16(at + 6, scale);
  return at + 8 + 2 * groups;
}

/** The double stands for at most 15 digits, so scaling and rounding it gives exactly those. */
function writeDouble(value: number, scale: number, to: DataView, at: number): number {
  let units = Math.round(Math.abs(value) * POWERS_OF_TEN[scale]!);
  let size = POWERS_OF_TEN[scale & 3 || 4]!;
  let groups = 1;
  for (let bound = size; units >= bound; bound *= 10_000) groups++;
  for (let group = groups - 1; group >= 0; group--, size = 10_000) {
    const higher = Math.floor(units / size);
    to.setInt16(at + 8 + 2 * group, (units - higher * size) * (10_000 / size));
    units = higher;
  }
  return writeNumericHeader(to, at, groups, value < 0, scale);
}

function writeWideDecimal(from: DataView, start: number, end: number, to: DataView, at: number): number {
  const negative = from.getUint8(start) === MINUS;
  if (negative) start++;
  let point = start;
  while (point < end && from.getUint8(point) !== POINT) point++;
  const scale = Math.max(end - point - 1, 0);
  const wholeGroups = (point - start + 3) >> 2;
  const groups = wholeGroups + ((scale + 3) >> 2);
  for (let group = 0, i = point - 4 * wholeGroups; group < groups; group++) {
    if (i === point) i++;
    let digits = 0;
    for (const stop = i + 4; i < stop; i++)
      digits = digits * 10 + (i >= start && i < end ? from.getUint8(i) - ZERO : 0);
    to.setInt16(at + 8 + 2 * group, digits);
  }
  return writeNumericHeader(to, at, groups, negative, scale);
}

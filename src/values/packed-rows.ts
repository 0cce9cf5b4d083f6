// Typed rows as bytes: the form in which they cross threads, wait on disk and reach a driver.
//
// As a `record`, a row is a 16-bit little-endian length, that many bytes of tags (one varint a cell), then the cells' bytes.
// Tags and bytes are those of SQLite's record format, so SQLite takes a row as it is:
//   0 NULL   1, 2, 4 a big-endian integer of that many bytes   6 one of 8 bytes   7 a big-endian double
//   12 + 2n  n bytes of binary                                 13 + 2n  n bytes of UTF-8
// Integers and booleans are integers. A decimal is a double, or canonical text where its precision is above 15.
// A float is a double. Dates, times and timestamps are canonical text.
//
// As `copy`, it is a row of PostgreSQL's binary COPY: a 16-bit count of cells, then each one's 32-bit length, -1 for NULL,
// and its bytes (`copy-cells.ts`). Only that server reads these.
import { doubleText } from "./canonical.js";
import { textSlicer } from "./text.js";

export type RowFormat = "record" | "copy";

export interface RowBlock {
  bytes: Uint8Array;
  /** Row `i` is `bytes[offsets[i] .. offsets[i + 1])`. */
  offsets: Int32Array;
  /** The file line of each row, rising. Its length is the number of rows. */
  lines: Int32Array;
}

export const NULL_TAG = 0;
export const INT64_TAG = 6;
export const DOUBLE_TAG = 7;
export const binaryTag = (length: number): number => 12 + 2 * length;
export const textTag = (length: number): number => 13 + 2 * length;
export const sizeOfTag = (tag: number): number => (tag >= 12 ? (tag - 12) >> 1 : tag >= INT64_TAG ? 8 : tag);

export function varintSize(value: number): number {
  return value < 0x80 ? 1 : value < 0x4000 ? 2 : value < 0x200000 ? 3 : value < 0x10000000 ? 4 : 5;
}

/** Writes SQLite's big-endian varint of a 32-bit value, and returns where it ends. */
export function writeVarint(bytes: Uint8Array, at: number, value: number): number {
  for (let shift = 7 * (varintSize(value) - 1); shift > 0; shift -= 7) bytes[at++] = (value >>> shift) | 0x80;
  bytes[at] = value & 0x7f;
  return at + 1;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function bufferOf(bytes: ArrayBufferView): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Copies a row or a cell. For so few bytes, a loop beats the call into `Buffer.copy`. */
export function copyBytes(from: DataView, start: number, end: number, to: DataView, at: number): number {
  for (; start + 4 <= end; start += 4, at += 4) to.setInt32(at, from.getInt32(start, true), true);
  for (; start < end; start++, at++) to.setUint8(at, from.getUint8(start));
  return at;
}

/** Quicker still, but reads and writes up to 8 bytes too many. Both need that to spare, and `to` is filled in order. */
export function copyWords(from: DataView, start: number, size: number, to: DataView, at: number): number {
  let done = 0;
  do {
    to.setInt32(at + done, from.getInt32(start + done, true), true);
    to.setInt32(at + done + 4, from.getInt32(start + done + 4, true), true);
  } while ((done += 8) < size);
  return at + size;
}

/** Fills in each cell's tag and where its bytes start. */
export function locateCells(block: RowBlock, row: number, tags: Int32Array, starts: Int32Array): void {
  const { bytes } = block;
  let at = block.offsets[row]! + 2;
  const tagsEnd = at + (bytes[at - 2]! | (bytes[at - 1]! << 8));
  for (let cell = 0, start = tagsEnd; at < tagsEnd; cell++) {
    let byte = bytes[at++]!;
    let tag = byte & 0x7f;
    while (byte >= 0x80) tag = (tag << 7) | ((byte = bytes[at++]!) & 0x7f);
    tags[cell] = tag;
    starts[cell] = start;
    start += sizeOfTag(tag);
  }
}

/** A cell that is an integer or a double, as text that `fromCanonical` reads. */
export function numberText(bytes: Buffer, tag: number, start: number): string {
  if (tag === DOUBLE_TAG) return doubleText(bytes.readDoubleBE(start));
  return String(tag === INT64_TAG ? bytes.readBigInt64BE(start) : bytes.readIntBE(start, tag));
}

/** The first `width` cells of each record as text that `fromCanonical` reads. Binary is in hex. */
export function unpackRows(block: RowBlock, width: number): (string | null)[][] {
  const bytes = bufferOf(block.bytes);
  const sliceText = textSlicer(bytes.subarray(0, block.offsets[block.lines.length]));
  const tags = new Int32Array(width);
  const starts = new Int32Array(width);
  const textOf = (tag: number, start: number): string | null => {
    if (tag === NULL_TAG) return null;
    if (tag <= DOUBLE_TAG) return numberText(bytes, tag, start);
    const end = start + sizeOfTag(tag);
    return tag & 1 ? sliceText(start, end) : bytes.toString("hex", start, end);
  };
  const rows: (string | null)[][] = [];
  for (let row = 0; row < block.lines.length; row++) {
    locateCells(block, row, tags, starts);
    const cells = [];
    for (let cell = 0; cell < width; cell++) cells.push(textOf(tags[cell]!, starts[cell]!));
    rows.push(cells);
  }
  return rows;
}

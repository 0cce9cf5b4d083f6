import { takeBytes, takeWords, type Arena } from "../../values/arena.js";
import { canonicalText } from "../../values/canonical.js";
import { isWideDecimal, type TypeName } from "../../values/column-type.js";
import {
  copyBytes,
  DOUBLE_TAG,
  INT64_TAG,
  NULL_TAG,
  textTag,
  varintSize,
  viewOf,
  writeVarint,
  type RowBlock,
} from "../../values/packed-rows.js";
import { IN_BYTES, type Cells, type Vector } from "./cells.js";

const DATE_TAG = textTag(10);
/** The longest text whose tag is one byte. */
const SHORT_TEXT = 57;
const TWO_DIGITS = Uint16Array.from({ length: 100 }, (_, i) => 0x3030 + (Math.floor(i / 10) << 8) + (i % 10));

const FIXED_SIZES: Partial<Record<TypeName, number>> = { date: 10, decimal: 8 };

/** Where the next tag and the next cell of each row go. Rows are filled a column at a time. */
interface Cursors {
  rows: number;
  view: DataView;
  bytes: Uint8Array;
  tagAt: Int32Array;
  cellAt: Int32Array;
}

const isStoredAsBytes = ({ type }: Vector) => type.type === "text" || type.type === "timestamp" || isWideDecimal(type);

const integerSize = (number: number) =>
  number >= -0x80 && number < 0x80 ? 1 : number >= -0x8000 && number < 0x8000 ? 2 : number === (number | 0) ? 4 : 8;

/** Packs every row of the batch. This rewrites wide decimals as their canonical text, so it comes after hashing. */
export function packRows(cells: Cells, lines: Int32Array, arena: Arena): RowBlock {
  const rows = lines.length;
  const tagSizes = takeWords(arena, rows).fill(cells.vectors.length);
  const cellSizes = takeWords(arena, rows).fill(0);
  for (const vector of cells.vectors) {
    if (isWideDecimal(vector.type)) spellOut(cells, vector, rows);
    measure(vector, rows, isStoredAsBytes(vector), FIXED_SIZES[vector.type.type] ?? 0, tagSizes, cellSizes);
  }
  const offsets = takeWords(arena, rows + 1);
  const bytes = takeBytes(arena, placeRows(tagSizes, cellSizes, offsets));
  const view = viewOf(bytes);
  startRows(view, offsets, tagSizes, cellSizes);
  const cursors = { rows, view, bytes, tagAt: tagSizes, cellAt: cellSizes };
  for (const vector of cells.vectors) {
    const { type } = vector.type;
    if (isStoredAsBytes(vector)) packBytes(cells, vector, cursors);
    else if (type === "date") packDates(vector, cursors);
    else if (type === "decimal") packDoubles(vector, cursors);
    else packIntegers(cells, vector, cursors);
  }
  return { bytes, offsets, lines };
}

function placeRows(tagSizes: Int32Array, cellSizes: Int32Array, offsets: Int32Array): number {
  let at = (offsets[0] = 0);
  for (let row = 0; row < tagSizes.length; row++) offsets[row + 1] = at += 2 + tagSizes[row]! + cellSizes[row]!;
  return at;
}

/** Writes each row's length of tags, and turns the sizes into the places of its first tag and first cell. */
function startRows(view: DataView, offsets: Int32Array, tagSizes: Int32Array, cellSizes: Int32Array): void {
  for (let row = 0; row < tagSizes.length; row++) {
    view.setUint16(offsets[row]!, tagSizes[row]!, true);
    cellSizes[row] = offsets[row]! + 2 + tagSizes[row]!;
    tagSizes[row] = offsets[row]! + 2;
  }
}

function spellOut(cells: Cells, vector: Vector, rows: number): void {
  const read = cells.reader(vector);
  const asText = { ...vector, type: { type: "text" as const } };
  for (let row = 0; row < rows; row++) cells.put(asText, row, canonicalText(vector.type, read(row)));
}

function measure(
  { numbers, starts, ends }: Vector,
  rows: number,
  asBytes: boolean,
  fixed: number,
  tagSizes: Int32Array,
  cellSizes: Int32Array,
): void {
  for (let row = 0; row < rows; row++) {
    const number = numbers[row]!;
    if (number !== number) continue;
    const size = asBytes ? ends[row]! - starts[row]! : fixed || integerSize(number);
    cellSizes[row] = cellSizes[row]! + size;
    if (size > SHORT_TEXT) tagSizes[row] = tagSizes[row]! + varintSize(textTag(size)) - 1;
  }
}

function packBytes(
  cells: Cells,
  { numbers, starts, ends }: Vector,
  { rows, view, bytes, tagAt, cellAt }: Cursors,
): void {
  const from = cells.view;
  for (let row = 0; row < rows; row++) {
    if (numbers[row] !== IN_BYTES) {
      bytes[tagAt[row]!++] = NULL_TAG;
      continue;
    }
    const size = ends[row]! - starts[row]!;
    if (size <= SHORT_TEXT) bytes[tagAt[row]!++] = textTag(size);
    else tagAt[row] = writeVarint(bytes, tagAt[row]!, textTag(size));
    cellAt[row] = copyBytes(from, starts[row]!, ends[row]!, view, cellAt[row]!);
  }
}

function packDates({ numbers }: Vector, { rows, view, bytes, tagAt, cellAt }: Cursors): void {
  for (let row = 0; row < rows; row++) {
    const date = numbers[row]! | 0;
    bytes[tagAt[row]!++] = date === 0 ? NULL_TAG : DATE_TAG;
    if (date === 0) continue;
    const at = cellAt[row]!;
    view.setUint16(at, TWO_DIGITS[(date / 1000000) | 0]!);
    view.setUint16(at + 2, TWO_DIGITS[((date / 10000) | 0) % 100]!);
    view.setUint16(at + 5, TWO_DIGITS[((date / 100) | 0) % 100]!);
    view.setUint16(at + 8, TWO_DIGITS[date % 100]!);
    bytes[at + 4] = bytes[at + 7] = 0x2d;
    cellAt[row] = at + 10;
  }
}

function packDoubles({ numbers }: Vector, { rows, view, bytes, tagAt, cellAt }: Cursors): void {
  for (let row = 0; row < rows; row++) {
    const number = numbers[row]!;
    bytes[tagAt[row]!++] = number !== number ? NULL_TAG : DOUBLE_TAG;
    if (number !== number) continue;
    view.setFloat64(cellAt[row]!, number);
    cellAt[row] = cellAt[row]! + 8;
  }
}

function packIntegers(cells: Cells, vector: Vector, { rows, view, bytes, tagAt, cellAt }: Cursors): void {
  const { numbers } = vector;
  for (let row = 0; row < rows; row++) {
    const number = numbers[row]!;
    const size = number !== number ? 0 : integerSize(number);
    const at = cellAt[row]!;
    bytes[tagAt[row]!++] = size === 8 ? INT64_TAG : size;
    if (size === 1) view.setInt8(at, number);
    else if (size === 2) view.setInt16(at, number);
    else if (size === 4) view.setInt32(at, number);
    else if (size === 8) view.setBigInt64(at, BigInt(number === IN_BYTES ? cells.text(vector, row) : number));
    cellAt[row] = at + size;
  }
}

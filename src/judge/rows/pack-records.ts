// Packs rows in the `record` format.
import { copyOfBytes, copyOfWords, type Arena } from "../../values/arena.js";
import { isWideDecimal, type ColumnType } from "../../values/column-type.js";
import {
  copyWords,
  DOUBLE_TAG,
  INT64_TAG,
  NULL_TAG,
  textTag,
  varintSize,
  viewOf,
  writeVarint,
  type RowBlock,
} from "../../values/packed-rows.js";
import { IN_BYTES, longAt, type Cells } from "./cells.js";
import { loopsOver, PACKED_BYTES_A_CELL } from "./flat-cells.js";

const BYTES = 0;
const DATE = 1;
const DOUBLE = 2;
const INTEGER = 3;
/** The longest text whose tag is one byte. */
const SHORT_TEXT = 57;
/** What a cell can take besides its own bytes: a date, its tag, and its row's length. */
const MOST_FOR_A_CELL = 13;

function kindOf(column: ColumnType): number {
  const { type } = column;
  if (type === "text" || type === "time" || type === "timestamp" || isWideDecimal(column)) return BYTES;
  return type === "date" ? DATE : type === "decimal" || type === "float" ? DOUBLE : INTEGER;
}

const packerFor = loopsOver((flat) => {
  const { room } = flat;
  const packed = new Uint8Array(PACKED_BYTES_A_CELL * room);
  const arrays = {
    ...flat,
    kinds: new Uint8Array(room),
    twoDigits: Uint16Array.from({ length: 100 }, (_, i) => 0x3030 + (Math.floor(i / 10) << 8) + (i % 10)),
    offsets: new Int32Array(room + 1),
    packed,
    out: viewOf(packed),
  };

  /** The sizes of a column's texts. Cells may share their bytes, so nothing less tells the room that they need. */
  function measure(first: number, stop: number) {
    const { numbers, starts, ends } = arrays;
    const sizes = { total: 0, longest: 0 };
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== IN_BYTES) continue;
      const size = ends[cell]! - starts[cell]!;
      sizes.total += size;
      if (size > sizes.longest) sizes.longest = size;
    }
    return sizes;
  }

  function packRow(row: number, rows: number, width: number, hasLongTexts: boolean): void {
    const { numbers, starts, ends, view, kinds, twoDigits, offsets, packed, out } = arrays;
    let tagAt = offsets[row]! + 2;
    let at = tagAt + width;
    for (let column = 0, cell = row; hasLongTexts && column < width; column++, cell += rows)
      if (kinds[column] === BYTES && numbers[cell] === IN_BYTES)
        at += varintSize(textTag(ends[cell]! - starts[cell]!)) - 1;
    out.setUint16(tagAt - 2, at - tagAt, true);
    for (let column = 0, cell = row; column < width; column++, cell += rows) {
      const number = numbers[cell]!;
      const kind = kinds[column];
      if (number !== number) {
        packed[tagAt++] = NULL_TAG;
      } else if (kind === BYTES) {
        const size = ends[cell]! - starts[cell]!;
        if (size <= SHORT_TEXT) packed[tagAt++] = textTag(size);
        else tagAt = writeVarint(packed, tagAt, textTag(size));
        at = copyWords(view, starts[cell]!, size, out, at);
      } else if (kind === DATE) {
        const date = number | 0;
        const year = (date / 10000) | 0;
        const monthAndDay = date - year * 10000;
        packed[tagAt++] = textTag(10);
        out.setUint16(at, twoDigits[(year / 100) | 0]!);
        out.setUint16(at + 2, twoDigits[year % 100]!);
        out.setInt32(at + 4, 0x2d00002d | (twoDigits[(monthAndDay / 100) | 0]! << 8));
        out.setUint16(at + 8, twoDigits[monthAndDay % 100]!);
        at += 10;
      } else if (kind === DOUBLE) {
        packed[tagAt++] = DOUBLE_TAG;
        out.setFloat64(at, number);
        at += 8;
      } else if (number === (number | 0)) {
        const magnitude = number ^ (number >> 31);
        const size = 1 + ((0x7f - magnitude) >>> 31) + 2 * ((0x7fff - magnitude) >>> 31);
        packed[tagAt++] = size;
        out.setInt32(at, number << (32 - 8 * size));
        at += size;
      } else {
        packed[tagAt++] = INT64_TAG;
        out.setBigInt64(at, longAt(flat, cell));
        at += 8;
      }
    }
    offsets[row + 1] = at;
  }

  return { ...arrays, measure, packRow };
});

export function packRecords(cells: Cells, lines: Int32Array, arena: Arena): RowBlock {
  const rows = lines.length;
  const kinds = cells.vectors.map(({ type }) => kindOf(type));
  const { measure } = packerFor(cells.inFixedArrays());
  const texts = kinds.flatMap((kind, column) => (kind === BYTES ? [measure(column * rows, (column + 1) * rows)] : []));
  const size = texts.reduce((sum, { total }) => sum + total, 8 + rows * kinds.length * MOST_FOR_A_CELL);
  const hasLongTexts = texts.some(({ longest }) => longest > SHORT_TEXT);
  const packer = packerFor(cells.inFixedArrays(Math.max(kinds.length, size / PACKED_BYTES_A_CELL)));
  packer.kinds.set(kinds);
  for (let row = 0; row < rows; row++) packer.packRow(row, rows, kinds.length, hasLongTexts);
  const offsets = copyOfWords(arena, packer.offsets.subarray(0, rows + 1));
  return { bytes: copyOfBytes(arena, packer.packed.subarray(0, offsets[rows])), offsets, lines };
}

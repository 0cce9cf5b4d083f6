// Packs rows in the `copy` format, a column at a time: each loop then does one thing, and seldom guesses a branch wrong.
import { copyOfBytes, copyOfWords, type Arena } from "../../values/arena.js";
import { isWideDecimal, type ColumnType } from "../../values/column-type.js";
import {
  copyDays,
  numericBytes,
  writeDecimal,
  writeTime,
  writeTimestamp,
  writeWideDecimal,
} from "../../values/copy-cells.js";
import { copyWords, viewOf, type RowBlock } from "../../values/packed-rows.js";
import { IN_BYTES, longAt, type Cells } from "./cells.js";
import { loopsOver, PACKED_BYTES_A_CELL } from "./flat-cells.js";

const NULL_LENGTH = -1;
const FIXED_BYTES = { integer: 8, float: 8, time: 8, timestamp: 8, date: 4, boolean: 1 };

/** Each loop takes the cells of one column, from `first`. */
const packerFor = loopsOver((flat) => {
  const packed = new Uint8Array(PACKED_BYTES_A_CELL * flat.room);
  /** `places` holds each row's size, and then where its next cell goes. */
  const arrays = { ...flat, packed, out: viewOf(packed), places: new Int32Array(flat.room + 1) };

  function measureTexts(first: number, rows: number): void {
    const { numbers, starts, ends, places } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++)
      if (numbers[cell] === IN_BYTES) places[row]! += ends[cell]! - starts[cell]!;
  }

  function measureOthers(first: number, rows: number, size: number): void {
    const { numbers, places } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++)
      if (numbers[cell] === numbers[cell]) places[row]! += size;
  }

  function largest(first: number, rows: number): number {
    const { numbers } = arrays;
    let most = 0;
    for (let cell = first; cell < first + rows; cell++)
      if (Math.abs(numbers[cell]!) > most) most = Math.abs(numbers[cell]!);
    return most;
  }

  /** Turns sizes into places, and returns their sum. */
  function layOut(rows: number): number {
    const { places } = arrays;
    let total = 0;
    for (let row = 0; row <= rows; row++) {
      const size = places[row]!;
      places[row] = total;
      if (row < rows) total += size;
    }
    return total;
  }

  function startRows(rows: number, width: number): void {
    const { out, places } = arrays;
    for (let row = 0; row < rows; row++) out.setInt16((places[row]! += 2) - 2, width);
  }

  /** Writes a cell's length, and returns where its bytes go, or 0 if it is NULL. */
  function startCell(cell: number, row: number, size: number): number {
    const { numbers, out, places } = arrays;
    const at = (places[row]! + 4) | 0;
    const isNull = numbers[cell] !== numbers[cell];
    out.setInt32(at - 4, isNull ? NULL_LENGTH : size);
    places[row] = isNull ? at : at + size;
    return isNull ? 0 : at;
  }

  function texts(first: number, rows: number): void {
    const { starts, ends, view, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const size = ends[cell]! - starts[cell]!;
      const at = startCell(cell, row, size);
      if (at > 0) copyWords(view, starts[cell]!, size, out, at);
    }
  }

  function integers(first: number, rows: number, size: number): void {
    const { numbers, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const at = startCell(cell, row, size);
      if (at === 0) continue;
      const number = numbers[cell]!;
      out.setInt32(at, Math.floor(number * 2 ** -32));
      out.setInt32(at + 4, number);
      if (number === IN_BYTES) out.setBigInt64(at, longAt(flat, cell));
    }
  }

  function decimals(first: number, rows: number, size: number, scale: number): void {
    const { numbers, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const at = startCell(cell, row, size);
      if (at > 0) writeDecimal(numbers[cell]!, scale, out, at, size);
    }
  }

  function floats(first: number, rows: number, size: number): void {
    const { numbers, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const at = startCell(cell, row, size);
      if (at > 0) out.setFloat64(at, numbers[cell]!);
    }
  }

  function dates(first: number, rows: number, size: number): void {
    const { numbers, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const at = startCell(cell, row, size);
      if (at > 0) out.setInt32(at, copyDays(numbers[cell]! | 0));
    }
  }

  function booleans(first: number, rows: number, size: number): void {
    const { numbers, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const at = startCell(cell, row, size);
      if (at > 0) out.setUint8(at, numbers[cell]!);
    }
  }

  function spelt(first: number, rows: number, size: number, write: typeof writeWideDecimal): void {
    const { starts, ends, view, out } = arrays;
    for (let row = 0, cell = first; row < rows; row++, cell++) {
      const at = startCell(cell, row, size);
      if (at > 0) write(view, starts[cell]!, ends[cell]!, out, at, size);
    }
  }

  /** The size of each cell that is not NULL, or 0 for text. Decimals take what the batch's largest needs. */
  function measure(column: ColumnType, first: number, rows: number): number {
    const { type, precision = 0, scale = 0 } = column;
    if (type === "text") return (measureTexts(first, rows), 0);
    const wholeDigits = () =>
      isWideDecimal(column) ? precision - scale : String(Math.floor(largest(first, rows))).length;
    const size = type === "decimal" ? numericBytes(wholeDigits(), scale) : FIXED_BYTES[type];
    measureOthers(first, rows, size);
    return size;
  }

  function write(column: ColumnType, first: number, rows: number, size: number): void {
    const { type, scale = 0 } = column;
    if (type === "timestamp") spelt(first, rows, size, writeTimestamp);
    else if (type === "time") spelt(first, rows, size, writeTime);
    else if (isWideDecimal(column)) spelt(first, rows, size, writeWideDecimal);
    else
      ({ text: texts, integer: integers, decimal: decimals, float: floats, date: dates, boolean: booleans })[type](
        first,
        rows,
        size,
        scale,
      );
  }

  return { ...arrays, measure, layOut, startRows, write };
});

/** The last column must be an integer that is never NULL, since a text is copied with some of what follows it. */
export function packCopyRows(cells: Cells, lines: Int32Array, arena: Arena): RowBlock {
  const rows = lines.length;
  const types = cells.vectors.map(({ type }) => type);
  for (let size = 0; ;) {
    const packer = packerFor(cells.inFixedArrays(size / PACKED_BYTES_A_CELL));
    packer.places.fill(2 + 4 * types.length, 0, rows);
    const sizes = types.map((type, column) => packer.measure(type, column * rows, rows));
    if ((size = packer.layOut(rows)) > packer.packed.length) continue;
    const offsets = copyOfWords(arena, packer.places.subarray(0, rows + 1));
    packer.startRows(rows, types.length);
    types.forEach((type, column) => packer.write(type, column * rows, rows, sizes[column]!));
    return { bytes: copyOfBytes(arena, packer.packed.subarray(0, size)), offsets, lines };
  }
}

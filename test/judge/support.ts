import type { RecordBatch } from "../../src/format/extract.js";
import { Cells } from "../../src/judge/rows/cells.js";
import { packRows } from "../../src/judge/rows/pack-rows.js";
import { newArena } from "../../src/values/arena.js";
import type { ColumnType, Value } from "../../src/values/column-type.js";
import type { RowFormat } from "../../src/values/packed-rows.js";

/** A batch of one-field records, each given as the file would spell it. */
export function batchOf(fields: string[]): RecordBatch {
  const bounds: number[] = [];
  let at = 0;
  for (const field of fields) bounds.push(at - 1, (at += Buffer.byteLength(field) + 1) - 1);
  const lines = Int32Array.from(fields, (_, i) => i + 1);
  return {
    bytes: Buffer.from(fields.join("\n") + "\n"),
    lines,
    bounds: Int32Array.from(bounds),
    width: 1,
    quote: 0x22,
    malformed: [],
  };
}

export function cellsOf(types: ColumnType[], rows: Value[][]): Cells {
  const cells = new Cells(types);
  cells.startBatch(new Uint8Array(0), rows.length);
  rows.forEach((values, row) => values.forEach((value, i) => cells.put(cells.vectors[i], row, value)));
  return cells;
}

export function blockOf(types: ColumnType[], rows: Value[][], lines = rows.map((_, i) => i + 1), format?: RowFormat) {
  return packRows(cellsOf(types, rows), Int32Array.from(lines), newArena(), format);
}

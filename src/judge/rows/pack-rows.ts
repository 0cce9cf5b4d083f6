import type { Arena } from "../../values/arena.js";
import { canonicalText } from "../../values/canonical.js";
import { isWideDecimal } from "../../values/column-type.js";
import type { RowBlock, RowFormat } from "../../values/packed-rows.js";
import type { Cells, Vector } from "./cells.js";
import { packCopyRows } from "./pack-copy-rows.js";
import { packRecords } from "./pack-records.js";

/** Packs every row of the batch. This rewrites wide decimals as their canonical text, so it comes after hashing. */
export function packRows(cells: Cells, lines: Int32Array, arena: Arena, format: RowFormat = "record"): RowBlock {
  for (const vector of cells.vectors) if (isWideDecimal(vector.type)) spellOut(cells, vector, lines.length);
  return (format === "copy" ? packCopyRows : packRecords)(cells, lines, arena);
}

function spellOut(cells: Cells, vector: Vector, rows: number): void {
  const read = cells.reader(vector);
  for (let row = 0; row < rows; row++) {
    const text = canonicalText(vector.type, read(row));
    if (text !== null) cells.putText(vector, row, text);
  }
}

import type { Arena } from "../../values/arena.js";
import { isWideDecimal } from "../../values/column-type.js";
import type { RowBlock, RowFormat } from "../../values/packed-rows.js";
import type { Cells } from "./cells.js";
import { packCopyRows } from "./pack-copy-rows.js";
import { packRecords } from "./pack-records.js";
import { respell } from "./respell.js";
import { wideDecimalSpeller } from "./spell-wide-decimals.js";

/** Packs every row of the batch. This rewrites wide decimals as their canonical text, so it comes after hashing. */
export function packRows(cells: Cells, lines: Int32Array, arena: Arena, format: RowFormat = "record"): RowBlock {
  for (const vector of cells.vectors)
    if (isWideDecimal(vector.type)) respell(cells, vector, wideDecimalSpeller(vector.type.scale!));
  return (format === "copy" ? packCopyRows : packRecords)(cells, lines, arena);
}

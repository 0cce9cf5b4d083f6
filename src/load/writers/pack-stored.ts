import type { Cell, TableColumn } from "../../db/database.js";
import { Cells } from "../../judge/rows/cells.js";
import { packRows } from "../../judge/rows/pack-rows.js";
import { putStoredRows } from "../../judge/rows/put-stored.js";
import { cellAdder } from "../../values/added-cells.js";
import { newArena } from "../../values/arena.js";
import type { ColumnType } from "../../values/column-type.js";
import type { RowBlock, RowFormat } from "../../values/packed-rows.js";

const HASH_BYTES = 8;

/** Packs the rows of an entity's table, as one database gives them, for another's `bulkInsert`. A digest comes last. */
export async function* packStoredRows(
  batches: AsyncIterable<{ rows: Cell[][] }>,
  columns: TableColumn[],
  format: RowFormat,
): AsyncGenerator<RowBlock> {
  const cells = new Cells(columns.filter((column): column is ColumnType & TableColumn => column.type !== "binary"));
  const hasDigest = cells.vectors.length < columns.length;
  const addCells = cellAdder(format);
  const arena = newArena();
  for await (const { rows } of batches) {
    if (rows.length === 0) continue;
    arena.used = 0;
    putStoredRows(cells, rows);
    const block = packRows(cells, new Int32Array(rows.length), arena, format);
    cells.endBatch();
    if (!hasDigest) yield block;
    else {
      const bytes = Buffer.from(rows.map((row) => row.at(-1)).join(""), "hex");
      yield addCells(block, [{ type: "binary", bytes, stride: HASH_BYTES }]);
    }
  }
}

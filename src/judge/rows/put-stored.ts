import { fromStored } from "../../values/canonical.js";
import type { Cells } from "./cells.js";

/** Starts a batch from rows as a database gives them. A row may have more cells than there are vectors. */
export function putStoredRows(cells: Cells, rows: (string | null)[][]): void {
  cells.startBatch(new Uint8Array(0), rows.length);
  cells.vectors.forEach((vector, column) =>
    rows.forEach((row, at) => cells.put(vector, at, fromStored(vector.type, row[column]!))),
  );
}

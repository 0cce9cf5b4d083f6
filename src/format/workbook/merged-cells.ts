// A merged range keeps its value in its first cell alone. This follows the ranges down a sheet, row by row.
import type { Cell } from "./cell-text.js";
import type { Merge } from "./outline.js";

export interface Cover extends Merge {
  value: Cell;
}

/**
 * `columns` has the sheet's column for each field. The function takes each row that has values, in order, and gives
 * for each field the last range that has covered it, which may have ended above.
 */
export function mergeTracker(
  merges: Merge[],
  columns: number[],
): (line: number, cells: Cell[]) => (Cover | undefined)[] {
  const fieldOf = new Map(columns.map((column, field) => [column, field]));
  const covers: (Cover | undefined)[] = columns.map(() => undefined);
  let next = 0;
  return (line, cells) => {
    for (; next < merges.length && merges[next]!.top <= line; next++) {
      const merge = merges[next]!;
      const first = fieldOf.get(merge.left);
      if (merge.top < line || first === undefined || cells[first] === null) continue;
      const cover = { ...merge, value: cells[first]! };
      // Ranges may not overlap. Where they do, the earlier one stands.
      for (let field = first; columns[field]! <= merge.right && (covers[field]?.bottom ?? 0) < line; field++)
        covers[field] = cover;
    }
    return covers;
  };
}

import { IN_BYTES, type Cells, type Vector } from "./cells.js";
import type { FlatCells } from "./flat-cells.js";
import { UNDECIDED } from "./type-fields.js";

/** A loop over a column's cells that gives some of them new bytes. */
export interface Respeller {
  /** The most bytes by which a cell grows. */
  growth: number;
  /** Writes from `at` on, and returns where it stopped. */
  respell(flat: FlatCells, first: number, stop: number, at: number): number;
}

/** Runs the loop, with room for every cell. */
export function respell(cells: Cells, vector: Vector, respeller: Respeller): void {
  const { numbers, starts, ends } = vector;
  const rows = numbers.length;
  let most = rows * respeller.growth;
  for (let row = 0; row < rows; row++)
    if (numbers[row] === IN_BYTES || numbers[row] === UNDECIDED) most += ends[row]! - starts[row]!;
  const first = cells.vectors.indexOf(vector) * rows;
  cells.append(most, (flat, at) => respeller.respell(flat, first, first + rows, at));
}

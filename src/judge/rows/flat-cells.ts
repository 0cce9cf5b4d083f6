// A batch's cells as the hot loops have them: every column's end to end, in the thread's fixed arrays.
import { withFixedArrays } from "../../values/fixed-arrays.js";
import { viewOf } from "../../values/packed-rows.js";

/** Room for one cell is also room for this many bytes. */
export const BYTES_A_CELL = 4;
/** And for this many bytes of packed rows. */
export const PACKED_BYTES_A_CELL = 8;

export type FlatCells = ReturnType<typeof flatCells>;

export function flatCells(room: number) {
  // Bytes to spare, so that a cell can be read by whole words.
  const bytes = new Uint8Array(BYTES_A_CELL * room + 8);
  const [numbers, starts, ends] = [new Float64Array(room), new Int32Array(room), new Int32Array(room)];
  return { room, numbers, starts, ends, bytes, view: viewOf(bytes) };
}

export const fixedCells = withFixedArrays(2 ** 19, flatCells);

/** Makes loops once for each set of arrays, so that those are their constants. */
export function loopsOver<Loops>(make: (flat: FlatCells) => Loops): (flat: FlatCells) => Loops {
  const made = new WeakMap<FlatCells, Loops>();
  return (flat) => made.get(flat) ?? made.set(flat, make(flat)).get(flat)!;
}

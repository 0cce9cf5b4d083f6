// Pairs the rows that a table should hold with those that it does, by where they came from.
import type { Cell } from "../db/database.js";

type Batches = AsyncIterable<Cell[][]> | Iterable<Cell[][]>;

/** One row at a time. Only the end of a batch costs a promise. */
function cursorOver(batches: Batches) {
  const source = (async function* () {
    yield* batches;
  })();
  let rows: Cell[][] = [];
  let at = 0;
  return {
    row: (): Cell[] | undefined => rows[at],
    step: () => void at++,
    async fill(): Promise<void> {
      while (at >= rows.length) {
        const next = await source.next();
        if (next.done) return;
        [rows, at] = [next.value, 0];
      }
    },
    close: () => source.return(),
  };
}

export interface Pairing {
  /** Both sides come in rising order of this. A stored row without one gives NaN. */
  placeOf(row: Cell[]): number;
  /** Whether two rows from one place are the same row. */
  isSameRow(expected: Cell[], stored: Cell[]): boolean;
  take(expected: Cell[] | null, stored: Cell[] | null): void;
}

export async function pairRows(expected: Batches, stored: Batches, { placeOf, isSameRow, take }: Pairing) {
  const [wanted, found] = [cursorOver(expected), cursorOver(stored)];
  try {
    for (let [moreWanted, moreFound] = [true, true]; ;) {
      if (moreWanted && !wanted.row()) moreWanted = (await wanted.fill(), wanted.row() !== undefined);
      if (moreFound && !found.row()) moreFound = (await found.fill(), found.row() !== undefined);
      const [left, right] = [wanted.row(), found.row()];
      if (!left && !right) return;
      const order = !right ? -1 : !left ? 1 : placeOf(left) - placeOf(right);
      const isPair = order === 0 && isSameRow(left!, right!);
      take(isPair || order < 0 ? left! : null, order < 0 ? null : right!);
      if (isPair || order < 0) wanted.step();
      if (!(order < 0)) found.step();
    }
  } finally {
    await Promise.all([wanted.close(), found.close()]);
  }
}

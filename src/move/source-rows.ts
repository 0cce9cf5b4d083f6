// Reads a table of the old target once, a given number of rows at a time, and takes the digest of all that it reads.
import type { Cell, Database } from "../db/database.js";
import { RowsDigest } from "./digest.js";
import { readTable } from "./read-table.js";
import type { MovedTable } from "./tables.js";

export interface SourceRows {
  /** Of the rows that have been taken so far. */
  digest: RowsDigest;
  /** The next rows, and fewer only at the end of the table. */
  take(count: number): AsyncGenerator<{ rows: Cell[][] }>;
  skip(count: number): Promise<void>;
}

export async function withSourceRows<T>(
  db: Database,
  moved: MovedTable,
  onRows: (rows: number) => void,
  use: (source: SourceRows) => Promise<T>,
): Promise<T> {
  const digest = new RowsDigest(moved.columns);
  const batches = readTable(db, moved);
  let rest: Cell[][] = [];

  async function* take(count: number) {
    for (const end = digest.rows + count; digest.rows < end;) {
      if (rest.length === 0) {
        const next = await batches.next();
        if (next.done) return;
        rest = next.value.rows;
      }
      const rows = rest.splice(0, end - digest.rows);
      digest.add(rows);
      onRows(digest.rows);
      yield { rows };
    }
  }

  async function skip(count: number): Promise<void> {
    for (const taken = take(count); !(await taken.next()).done;);
  }

  try {
    return await use({ digest, take, skip });
  } finally {
    await batches.return(null);
  }
}

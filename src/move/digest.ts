// A digest of a table's rows that is the same on every engine, in whatever order the rows come.
import { hash } from "node:crypto";
import { canonicalCell } from "../audit/spell.js";
import type { Cell, Database, TableColumn } from "../db/database.js";
import { readTable } from "./read-table.js";
import type { MovedTable } from "./tables.js";

/** Engines spell the values of these types in their own ways. */
const SPELT_OTHERWISE = ["decimal", "float", "boolean", "time", "timestamp"] as const;

/** The number of rows, and the sum of 128 bits of each row's SHA-256. A sum, unlike XOR, counts a repeated row. */
export class RowsDigest {
  rows = 0;
  readonly #sums = new Int32Array(4);
  readonly #columns: TableColumn[];

  constructor(columns: TableColumn[]) {
    this.#columns = columns;
  }

  /** Leaves the cells in their canonical spelling. */
  add(rows: Cell[][]): void {
    for (const [at, column] of this.#columns.entries()) {
      const type = SPELT_OTHERWISE.find((each) => each === column.type);
      const spelling = type && { type, scale: column.scale };
      if (spelling) for (const row of rows) row[at] = canonicalCell(spelling, row[at]!);
    }
    for (const row of rows) {
      // As text, since a Buffer for each row would take longer than its hash.
      const bytes = hash("sha256", JSON.stringify(row), "binary");
      for (let at = 0; at < 16; at++) this.#sums[at >> 2]! += bytes.charCodeAt(at) << (8 * (at & 3));
    }
    this.rows += rows.length;
  }

  equals(other: RowsDigest): boolean {
    return this.rows === other.rows && this.#sums.every((sum, at) => sum === other.#sums[at]);
  }
}

export async function digestOfTable(db: Database, moved: MovedTable, onRows?: (rows: number) => void) {
  const digest = new RowsDigest(moved.columns);
  for await (const { rows } of readTable(db, { ...moved, order: [] })) {
    digest.add(rows);
    onRows?.(digest.rows);
  }
  return digest;
}

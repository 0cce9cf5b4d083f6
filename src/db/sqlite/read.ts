import type Sqlite from "better-sqlite3";
import { doubleText } from "../../values/canonical.js";
import type { TypeName } from "../../values/column-type.js";
import type { Cell, ResultBatch } from "../database.js";

export type Stored = string | bigint | number | Buffer | null;

const BATCH_ROWS = 2000;
const BATCH_CHARACTERS = 4 * 2 ** 20;

export function cellOf(value: Stored): Cell {
  if (value === null || typeof value === "string") return value;
  if (typeof value === "number") return doubleText(value);
  return typeof value === "bigint" ? value.toString() : value.toString("hex");
}

/** In SQLite a value has a type and a result column has none, so a column takes the widest that its values have. */
function typeOf(rows: Stored[][], column: number): TypeName {
  let type: TypeName = "integer";
  for (const row of rows) {
    const value = row[column];
    if (typeof value === "number" && Number.isFinite(value)) type = "decimal";
    else if (value !== null && typeof value !== "bigint") return "text";
  }
  return type;
}

export function* readBatches(statement: Sqlite.Statement<unknown[], Stored[]>): Generator<ResultBatch> {
  const names = statement.columns().map((column) => column.name);
  const batchOf = (rows: Stored[][]) => ({
    columns: names.map((name, i) => ({ name, type: typeOf(rows, i) })),
    rows: rows.map((row) => row.map(cellOf)),
  });
  let rows: Stored[][] = [];
  let characters = 0;
  for (const row of statement.raw().iterate()) {
    if (rows.length === BATCH_ROWS || characters > BATCH_CHARACTERS) {
      yield batchOf(rows);
      rows = [];
      characters = 0;
    }
    for (const value of row) if (typeof value === "string") characters += value.length;
    rows.push(row);
  }
  yield batchOf(rows);
}

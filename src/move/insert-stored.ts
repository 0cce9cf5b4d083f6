// Adds rows of the old target to a table of the new one, inside the caller's transaction.
import sql, { join } from "sql-template-tag";
import type { Cell, Database, TableColumn } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import { packStoredRows } from "../load/writers/pack-stored.js";
import { UsageError } from "../values/errors.js";
import { characterCount } from "../values/text.js";
import { number } from "../values/words.js";
import { LINE, LOAD_ID } from "../warehouse/layout.js";
import { insertRows, nameInWords } from "../warehouse/statements.js";
import { isPage, type Batches } from "./read-table.js";
import type { MovedTable } from "./tables.js";

export async function insertStored(db: Database, moved: MovedTable, batches: Batches, count: number): Promise<void> {
  const { table, columns, entity } = moved;
  if (entity === undefined) return insertOwnRows(db, moved, batches);
  const blocks = packStoredRows(checked(db, moved, batches), columns, db.dialect.rowFormat);
  await db.bulkInsert({ table, columns, count, blocks, loadId: 0 });
}

async function insertOwnRows(db: Database, moved: MovedTable, batches: Batches): Promise<void> {
  const { columns } = moved;
  const named = (row: Cell[]) => Object.fromEntries(columns.map(({ name }, at) => [name, row[at]!]));
  for await (const { rows } of batches) {
    if (columns.some(isPage)) await insertSingly(db, moved, rows);
    else await insertRows(db, moved, rows.map(named));
  }
}

/** Pages of bytes travel as parameters. */
async function insertSingly(db: Database, { table, columns }: MovedTable, rows: Cell[][]): Promise<void> {
  const names = identifiers(columns.map(({ name }) => name));
  const valueOf = (column: TableColumn, cell: Cell) =>
    column.type === "binary" && cell !== null ? Buffer.from(cell, "hex") : db.dialect.typed(column, cell);
  for (const row of rows) {
    const values = join(columns.map((column, at) => valueOf(column, row[at]!)));
    await db.execute(sql`insert into ${db.dialect.table(table)} (${names}) values (${values})`);
  }
}

/** SQLite holds a key of any length, and a server's own complaint would name neither the column nor the row. */
async function* checked({ dialect }: Database, { table, columns, entity }: MovedTable, batches: Batches): Batches {
  const keys = [...columns.entries()].filter(([, { indexed, length }]) => indexed && length);
  for await (const batch of batches) {
    for (const [at, { name, length }] of keys) {
      const long = batch.rows.find((row) => row[at]! && row[at].length > length! && characterCount(row[at]) > length!);
      if (!long) continue;
      const [load, line] = [LOAD_ID, LINE].map((column) => long[columns.indexOf(column)]);
      throw new UsageError(
        `${nameInWords(dialect, table)} has a key, from line ${line} of load ${load}, whose ${name} has ` +
          `${number(characterCount(long[at]!))} characters. On a server it may have ${number(length!)}. ` +
          `Give that column a length in its spec that its values fit, and run: gateway rebuild ${entity}`,
      );
    }
    yield batch;
  }
}

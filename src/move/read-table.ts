// Reads all the rows of a table, with every digit, in batches of bounded size.
import sql, { empty, join } from "sql-template-tag";
import type { Cell, Database, TableColumn } from "../db/database.js";
import { exactColumn } from "../db/exact-column.js";
import { identifier, identifiers } from "../db/identifiers.js";
import type { MovedTable } from "./tables.js";

export type Batches = AsyncIterable<{ rows: Cell[][] }>;

/** A value of up to a megabyte. */
export const isPage = ({ type, length }: TableColumn): boolean => type === "binary" && length !== undefined;

function selectAll({ dialect }: Database, { table, order }: MovedTable, columns: TableColumn[]) {
  const names = identifiers(columns.map((column) => exactColumn(dialect, column).name));
  // SQLite needs no sorting: it reads a table in the order of its row ids.
  const sorted = order.length > 0 && !dialect.rowIdColumn ? sql` order by ${identifiers(order)}` : empty;
  return sql`select ${names} from ${dialect.table(table)}${sorted}`;
}

/** A table that is not there has none. */
export async function* readTable(db: Database, moved: MovedTable): AsyncGenerator<{ rows: Cell[][] }> {
  if (!(await db.columnsOf(moved.table))) return;
  yield* moved.columns.some(isPage) ? readPages(db, moved) : db.stream(selectAll(db, moved, moved.columns));
}

/** One at a time. A driver sizes each batch by the one before, and large pages may follow thousands of small ones. */
async function* readPages(db: Database, moved: MovedTable): Batches {
  const { dialect } = db;
  const keys = moved.columns.filter((column) => !isPage(column));
  const names = identifiers(moved.columns.map(({ name }) => name));
  for (const key of await db.query(selectAll(db, moved, keys))) {
    const tests = keys.map((column) => {
      const [name, cell = null] = [identifier(column.name), key[column.name]];
      return cell === null ? sql`${name} is null` : sql`${name} = ${dialect.typed(column, cell)}`;
    });
    const found = await db.query(sql`select ${names} from ${dialect.table(moved.table)} where ${join(tests, " and ")}`);
    yield { rows: found.map((row) => moved.columns.map(({ name }) => row[name]!)) };
  }
}

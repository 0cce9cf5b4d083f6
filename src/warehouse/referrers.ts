// The rows of one entity that refer to given keys of another.
import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import { exactColumn } from "../db/exact-column.js";
import { keyColumns, type EntitySpec, type NamedColumn } from "../spec/entity-spec.js";
import type { VersionId } from "../values/fingerprint.js";
import { isCurrent, LINE, LOAD_ID, tableColumn, versionsTable } from "./layout.js";
import { sameVersion } from "./lines.js";
import { selectList, storedCells } from "./stored-rows.js";

async function rowsOf(db: Database, statement: Sql): Promise<Cell[][]> {
  return (await db.query(statement)).map((row) => Object.values(row));
}

/** The keys of these current versions. */
export function keysOfVersions(db: Database, shape: EntitySpec, versions: VersionId[]): Promise<Cell[][]> {
  const { dialect } = db;
  return rowsOf(
    db,
    sql`select ${selectList(storedCells(dialect, shape, keyColumns(shape)))}
      from ${dialect.rows([LOAD_ID, LINE], versions)} as s cross join ${dialect.table(versionsTable(shape))} as t
      where ${sameVersion(dialect)} and t._valid_to is null`,
  );
}

/**
 * Groups the current rows that meet `where` and have one of `firsts` in the first of these columns. Each result has the
 * columns' values, and then how many rows have them. No index helps, so this reads every row that meets `where`.
 */
export function countReferrers(db: Database, shape: EntitySpec, columns: NamedColumn[], firsts: string[], where: Sql) {
  const { dialect } = db;
  const cells = storedCells(dialect, shape, columns);
  const first = { ...exactColumn(dialect, tableColumn(dialect, shape, columns[0]!)), name: "_k" };
  const wanted = dialect.rows(
    [first],
    firsts.map((value) => [value]),
  );
  return rowsOf(
    db,
    sql`select ${selectList([...cells, raw("count(*)")])} from ${dialect.table(versionsTable(shape))} as t
      where ${where} and ${isCurrent(shape)} and ${cells[0]!} in (select _k from ${wanted} as k) group by ${join(cells, ", ")}`,
  );
}

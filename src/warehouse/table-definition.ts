import sql, { raw, type Sql } from "sql-template-tag";
import type { Cell, Database, Dialect, Index, TableColumn, TableName } from "../db/database.js";
import { exactTwin } from "../db/exact-column.js";
import { identifiers, quoted } from "../db/identifiers.js";
import { isWideDecimal } from "../values/column-type.js";
import { messageOf } from "../values/errors.js";

export interface TableDefinition {
  table: TableName;
  columns: TableColumn[];
  indexes: Index[];
  /** Whether rows are found by their load and line. */
  byLineage?: boolean;
  /** The column by which a cluster spreads the rows. */
  spreadBy?: string;
}

/** The columns as the engine stores them: where decimals are doubles, a wide one has its exact text beside it. */
export function storedColumns(dialect: Dialect, columns: TableColumn[]): TableColumn[] {
  return columns.flatMap((column) =>
    dialect.decimalsAreDoubles && isWideDecimal(column) ? [column, exactTwin(column)] : [column],
  );
}

export function createTable(dialect: Dialect, definition: TableDefinition): Sql[] {
  const { table, indexes, byLineage, spreadBy } = definition;
  const columns = storedColumns(dialect, definition.columns).map(
    (column) => `${quoted(column.name)} ${dialect.columnType(column)}`,
  );
  if (byLineage && dialect.rowIdColumn) columns.push(`${quoted(dialect.rowIdColumn)} INTEGER PRIMARY KEY`);
  return [
    sql`create table ${dialect.table(table)} (\n  ${raw(columns.join(",\n  "))}\n)`,
    ...(spreadBy ? dialect.distribute(table, spreadBy) : []),
    ...indexes.map((index) => dialect.createIndex(index)),
  ];
}

export async function executeAll(db: Database, statements: Sql[]): Promise<void> {
  for (const statement of statements) await db.execute(statement);
}

/** `which` names the tables, to start the message of a failure. */
export async function changeTables(db: Database, statements: Sql[], which: string): Promise<void> {
  await executeAll(db, statements).catch((error: unknown) => {
    throw new Error(
      `${which} could not be made or changed: ${messageOf(error)}. ` +
        "If this account may not do that, gateway ddl prints the statements for a DBA.",
      { cause: error },
    );
  });
}

export async function inTransaction<Result>(db: Database, work: () => Promise<Result>): Promise<Result> {
  await db.begin();
  try {
    const result = await work();
    await db.commit();
    return result;
  } catch (error) {
    await db.rollback();
    throw error;
  }
}

/** Adds rows to one of the gateway's own tables, in one statement. A column that a row leaves out is NULL. */
export async function insertRows(
  db: Database,
  { table, columns }: TableDefinition,
  rows: Record<string, Cell | number>[],
) {
  if (rows.length === 0) return;
  const names = identifiers(columns.map((column) => column.name));
  const cells = db.dialect.rows(
    columns,
    rows.map((row) => columns.map((column) => row[column.name] ?? null)),
  );
  expectRows(
    await db.execute(sql`insert into ${db.dialect.table(table)} (${names}) select ${names} from ${cells} as r`),
    rows.length,
    table,
    "added",
  );
}

/** A statement that touches other rows than the diff counted means that the table is not as it was read. */
export function expectRows(actual: number, expected: number, table: TableName, verb: string): void {
  if (actual === expected) return;
  throw new Error(
    `${table.area}.${table.name}: ${actual} rows were ${verb} where ${expected} should have been, so the change was undone. ` +
      "Look for a trigger on the table, or for rows that were changed by hand (gateway reconcile).",
  );
}

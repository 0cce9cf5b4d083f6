// Runs statements on the target, and checks what they did.
import sql, { type Sql } from "sql-template-tag";
import type { Cell, Database, Dialect, TableName } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import { messageOf } from "../values/errors.js";
import { explainDbError } from "./error-advice.js";
import type { TableDefinition } from "./table-definition.js";

const DDL = "gateway ddl prints the statements for a DBA.";

export async function executeAll(db: Database, statements: Sql[]): Promise<void> {
  for (const statement of statements) await db.execute(statement);
}

/** `which` starts the message of a failure. `tables` are those that exist, and that readers may be using. */
export async function changeTables(
  db: Database,
  statements: Sql[],
  which: string,
  { tables = [], forDba = DDL }: { tables?: TableName[]; forDba?: string } = {},
): Promise<void> {
  try {
    if (tables.length > 0) await db.lockToAlter(tables);
    await executeAll(db, statements);
  } catch (error) {
    const explained = db.dialect.errorKindOf(error) === "rights" ? null : explainDbError(db.dialect, error);
    const why = explained ?? `${messageOf(error)}. If this account may not do that, ${forDba}`;
    throw new Error(`${which} could not be made or changed: ${why}`, { cause: error });
  }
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
    db,
    await db.execute(sql`insert into ${db.dialect.table(table)} (${names}) select ${names} from ${cells} as r`),
    rows.length,
    table,
    "added",
  );
}

/** As a user would write it in a query. */
export function nameInWords({ schemas }: Dialect, { area, name }: TableName): string {
  return `${schemas[area]}.${name}`;
}

/** A statement that touches other rows than the diff counted means that the table is not as it was read. */
export function expectRows(
  { dialect }: Database,
  actual: number,
  expected: number,
  table: TableName,
  verb: string,
): void {
  if (actual === expected) return;
  throw new Error(
    `${nameInWords(dialect, table)}: ${actual} rows were ${verb} where ${expected} should have been, so the change was undone. ` +
      "Look for a trigger on the table, or for rows that were changed or added by hand: gateway reconcile names them, " +
      "and gateway rebuild puts them right.",
  );
}

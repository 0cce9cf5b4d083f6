// The statements on an import table. `gateway_imports` says which load's rows each feed has there, so that a table
// which a crash has left behind its history is noticed.
import sql, { type Sql } from "sql-template-tag";
import type { Database, Dialect } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import type { VersionId } from "../values/fingerprint.js";
import type { RowBlock } from "../values/packed-rows.js";
import { importDefinition, importTable, LINE, LOAD_ID, ofSource } from "./layout.js";
import { rowIdIn } from "./lines.js";
import type { Load } from "./loads.js";
import { IMPORTS, ofFeed } from "./own-tables.js";
import { insertRows } from "./statements.js";
import { storedColumns } from "./table-definition.js";

export async function importedLoadId(db: Database, feed: Feed): Promise<number | null> {
  const [row] = await db.query<{ load_id: string }>(
    sql`select load_id from ${db.dialect.table(IMPORTS.table)} where ${ofFeed(feed)}`,
  );
  return row ? Number(row.load_id) : null;
}

/** With a null load, the feed has no import rows. */
export async function recordImport(db: Database, feed: Feed, load: Pick<Load, "id" | "imported"> | null) {
  await db.execute(sql`delete from ${db.dialect.table(IMPORTS.table)} where ${ofFeed(feed)}`);
  const { entity, source } = feed;
  if (load) await insertRows(db, IMPORTS, [{ entity, source, load_id: load.id, imported: load.imported }]);
}

/** The feed's import rows, and how many of them name this load as their origin. */
export async function countImportRows(db: Database, spec: EntitySpec, load: Load) {
  const [row] = await db.query<Record<"n" | "of_load", string>>(
    sql`select count(*) as n, count(case when _load_id = ${load.id} then 1 end) as of_load
        from ${db.dialect.table(importTable(spec))} where ${ofSource(load.source)}`,
  );
  return { all: Number(row!.n), ofLoad: Number(row!.of_load) };
}

export async function deleteAllImportRows(db: Database, spec: EntitySpec, { source }: Feed): Promise<void> {
  // Without a WHERE, SQLite frees whole pages.
  const ofThisFeed = source === null ? sql`` : sql` where ${ofSource(source)}`;
  await db.execute(sql`delete from ${db.dialect.table(importTable(spec))}${ofThisFeed}`);
}

/** One number for a load and a line, so that every engine can hash the list and read the table once. */
export function isOneOf(dialect: Dialect, versions: VersionId[]): Sql {
  const listed = sql`select ${rowIdIn("s")} from ${dialect.rows([LOAD_ID, LINE], versions)} as s`;
  return sql`${rowIdIn()} in (${listed})`;
}

/** Deletes the rows that stand for these versions, and returns how many there were. */
export function deleteImportRows(db: Database, spec: EntitySpec, { source }: Feed, versions: VersionId[]) {
  const { dialect } = db;
  return db.execute(
    sql`delete from ${dialect.table(importTable(spec))} where ${ofSource(source)} and ${isOneOf(dialect, versions)}`,
  );
}

/** `spec` is the one that the rows were judged under. */
export function insertImportRows(
  db: Database,
  spec: EntitySpec,
  loadId: number,
  count: number,
  rows: Iterable<RowBlock>,
) {
  const { table, columns } = importDefinition(db.dialect, spec);
  return count === 0 ? 0 : db.bulkInsert({ table, columns, loadId, count, blocks: toAsyncIterable(rows) });
}

/** `versions` is the history table with a WHERE clause. */
export function copyImportRows(db: Database, spec: EntitySpec, versions: Sql): Promise<number> {
  const { table, columns } = importDefinition(db.dialect, spec);
  const names = identifiers(storedColumns(db.dialect, columns).map(({ name }) => name));
  return db.execute(sql`insert into ${db.dialect.table(table)} (${names}) select ${names} from ${versions}`);
}

async function* toAsyncIterable<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  yield* items;
}

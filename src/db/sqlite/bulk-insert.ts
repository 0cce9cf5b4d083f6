import type Sqlite from "better-sqlite3";
import sql, { join, raw, type Sql } from "sql-template-tag";
import { isWideDecimal } from "../../values/column-type.js";
import { type RowBlock, unpackRows } from "../../values/packed-rows.js";
import type { BulkInsert, Cell, Database, TableColumn } from "../database.js";
import { exactTwin } from "../exact-column.js";
import { identifier, identifiers, quotedName } from "../identifiers.js";
import { createIndex } from "../index-sql.js";
import { columnType, ROW_ID_COLUMN } from "./dialect.js";
import { writeStageFile } from "./stage-file.js";

/** A scratch database. It stays attached until the transaction ends. */
export interface Stage {
  schema: string;
  path: string;
}

/** Up to this many cells, a stage file costs more than it saves. */
const FEW_CELLS = 2000;
const ROW_ID: TableColumn = { name: ROW_ID_COLUMN, type: "integer" };

export async function bulkInsert(database: Database, db: Sqlite.Database, stages: Stage[], insert: BulkInsert) {
  const { table, columns, count = Infinity } = insert;
  const stored = (await database.columnsOf(table))!.map(({ name }) => name);
  const given = columns.map((column) => (isWideDecimal(column) ? exactTwin(column) : column));
  if (stored.includes(ROW_ID.name)) given.push(ROW_ID);
  const names = given.map(({ name }) => name);

  const into = sql`insert or rollback into main.${identifier(table.name)}`;
  const wide = columns.filter(isWideDecimal);
  const targets = identifiers([...names, ...wide.map(({ name }) => name)]);
  const values = [
    identifiers(names),
    ...wide.map((column) => sql`cast(${identifier(exactTwin(column).name)} as real)`),
  ];
  // Between tables of one shape, SQLite copies the records of `select *` without decoding them.
  const select = stored.join("\0") === names.join("\0") ? sql`select *` : sql`(${targets}) select ${join(values)}`;
  const insertFrom = (source: Sql) => database.execute(sql`${into} ${select} from ${source}`);

  if (count * columns.length > FEW_CELLS) return insertFrom(await asStage(db, stages, given, insert));
  // A block at a time, since even a few cells may each be a mebibyte.
  let added = 0;
  for await (const block of insert.blocks)
    added += await insertFrom(database.dialect.rows(given, withRowIds(block, insert)));
  return added;
}

function withRowIds(block: RowBlock, { columns, loadId }: BulkInsert): Cell[][] {
  const rowId = (row: number) => String((BigInt(loadId) << 32n) + BigInt(block.lines[row]!));
  return unpackRows(block, columns.length).map((cells, row) => [...cells, rowId(row)]);
}

async function asStage(
  db: Sqlite.Database,
  stages: Stage[],
  given: TableColumn[],
  { blocks, loadId, idleIndexes = [] }: BulkInsert,
): Promise<Sql> {
  // Only the holder of the write lock gets here, so the name is free; one left by a crash is written over.
  const stage = { schema: `stage${stages.length}`, path: `${db.name}-stage${stages.length}` };
  stages.push(stage);
  const definitions = given.map(
    (column) => `${quotedName(column.name)} ${columnType(column)}${column === ROW_ID ? " PRIMARY KEY" : ""}`,
  );
  // Tables are of one shape only if they have the same indexes.
  const indexes = idleIndexes.map((index) => createIndex(index, raw("rows")).text);
  await writeStageFile(
    stage.path,
    [`create table rows (${definitions.join(", ")})`, ...indexes].join(";"),
    blocks,
    loadId,
  );
  db.prepare(`attach ? as ${stage.schema}`).run(stage.path);
  db.pragma(`${stage.schema}.cache_size = 8`);
  return raw(`${stage.schema}.rows`);
}

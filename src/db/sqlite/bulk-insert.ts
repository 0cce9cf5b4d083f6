import { truncateSync } from "node:fs";
import type Sqlite from "better-sqlite3";
import sql, { join, raw, type Sql } from "sql-template-tag";
import { isWideDecimal } from "../../values/column-type.js";
import { type RowBlock, unpackRows } from "../../values/packed-rows.js";
import { thresholds } from "../../values/thresholds.js";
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

/** SQLite attaches ten databases at most, and a transaction may need one more than its stages. */
const MOST_STAGES = 9;
const MOST_PARTS = 6;
const ROW_ID: TableColumn = { name: ROW_ID_COLUMN, type: "integer" };

export async function bulkInsert(database: Database, db: Sqlite.Database, stages: Stage[], insert: BulkInsert) {
  const { table, columns, count } = insert;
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

  let added = 0;
  if (count * columns.length > thresholds.unstagedCells && stages.length < MOST_STAGES) {
    // In parts, so that the disk takes one while the next is made.
    const parts =
      stages.length > 0 ? 1 : Math.min(MOST_PARTS, Math.ceil((count * columns.length) / thresholds.stagedCells));
    for await (const blocks of inParts(insert.blocks, count / parts)) {
      added += await insertFrom(await asStage(db, stages, given, { ...insert, blocks }));
      // It is never read again, and the next part can have its memory.
      truncateSync(stages.at(-1)!.path);
    }
    return added;
  }
  // A block at a time, since even a few cells may each be a mebibyte.
  for await (const block of insert.blocks)
    added += await insertFrom(database.dialect.rows(given, withRowIds(block, insert)));
  return added;
}

/** Each part but the last has at least this many rows, and must be read before the next is asked for. */
async function* inParts(blocks: AsyncIterable<RowBlock>, rows: number): AsyncGenerator<AsyncIterable<RowBlock>> {
  const source = blocks[Symbol.asyncIterator]();
  let next = await source.next();
  async function* part() {
    for (let taken = 0; !next.done && taken < rows; next = await source.next()) {
      taken += next.value.lines.length;
      yield next.value;
    }
  }
  while (!next.done) yield part();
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
  const stage = { schema: `gateway_stage${stages.length}`, path: `${db.name}-stage${stages.length}` };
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

import type Sqlite from "better-sqlite3";
import { isWideDecimal } from "../../values/column-type.js";
import type { BulkInsert } from "../database.js";
import { exactTwin } from "../exact-column.js";
import { quoted } from "../identifiers.js";
import { columnType, ROW_ID_COLUMN } from "./dialect.js";
import { writeStageFile } from "./stage-file.js";

/** A scratch database. It stays attached until the transaction ends. */
export interface Stage {
  schema: string;
  path: string;
}

export async function bulkInsert(db: Sqlite.Database, stage: Stage, { table, columns, blocks, loadId }: BulkInsert) {
  const stored = db.prepare<[string], string>("select name from pragma_table_info(?, 'main')").pluck().all(table.name);
  const staged = columns.map((column) => (isWideDecimal(column) ? exactTwin(column) : column));
  const names = staged.map((column) => quoted(column.name));
  const definitions = staged.map((column, i) => `${names[i]} ${columnType(column)}`);
  if (stored.includes(ROW_ID_COLUMN)) {
    names.push(quoted(ROW_ID_COLUMN));
    definitions.push(`${ROW_ID_COLUMN} INTEGER PRIMARY KEY`);
  }
  await writeStageFile(stage.path, `create table rows (${definitions.join(", ")})`, blocks, loadId);
  db.prepare(`attach ? as ${stage.schema}`).run(stage.path);
  db.pragma(`${stage.schema}.cache_size = 8`);

  const into = `insert into main.${quoted(table.name)}`;
  // Between tables of one shape, SQLite copies the records of `select *` without decoding them.
  if (stored.map(quoted).join() === names.join())
    return db.prepare(`${into} select * from ${stage.schema}.rows`).run().changes;
  const wide = columns.filter(isWideDecimal);
  const targets = [...names, ...wide.map((column) => quoted(column.name))];
  const values = [...names, ...wide.map((column) => `cast(${quoted(exactTwin(column).name)} as real)`)];
  return db.prepare(`${into} (${targets.join(", ")}) select ${values.join(", ")} from ${stage.schema}.rows`).run()
    .changes;
}

// The history statements, written once for every engine. The diff has decided all that they do.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import type { FingerprintedBlock } from "../values/fingerprint.js";
import type { Problem } from "../values/problem.js";
import { dateValue, LINE, LOAD_ID, versionsDefinition, versionsTable } from "./layout.js";
import { REJECTS } from "./own-tables.js";
import type { Shape } from "./shape.js";
import { executeAll, expectRows, insertRows } from "./statements.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { versionRows, type Lineage } from "./version-rows.js";

/** From this many rows on, a change is worth new statistics, or indexes built afterwards. */
export const MANY_ROWS = 20_000;
const REJECT_CHARACTERS_A_STATEMENT = 2 ** 21;

/** Ends the versions named by each batch of `[load id, line]` pairs. */
export async function closeVersions(
  db: Database,
  spec: EntitySpec,
  load: Lineage,
  batches: Iterable<[number, number][]>,
) {
  const { dialect } = db;
  const table = versionsTable(spec);
  const set = sql`_valid_to = ${dateValue(dialect, load.date)}`;
  const matches = dialect.rowIdColumn
    ? sql`t.${identifier(dialect.rowIdColumn)} = s._load_id * 4294967296 + s._line`
    : sql`t._load_id = s._load_id and t._line = s._line`;
  for (const versions of batches) {
    const statement = dialect.updateFrom(
      table,
      set,
      dialect.rows([LOAD_ID, LINE], versions),
      sql`${matches} and t._valid_to is null`,
    );
    expectRows(await db.execute(statement), versions.length, table, "closed");
  }
}

export interface NewVersions {
  count: number;
  blocks: Iterable<FingerprintedBlock>;
  /** The feed's current rows before this load. */
  rowsBefore: number;
}

export async function openVersions(
  db: Database,
  spec: EntitySpec,
  shape: Shape,
  load: Lineage,
  { count, blocks, rowsBefore }: NewVersions,
) {
  if (count === 0) return;
  const { dialect } = db;
  const { table, columns, indexes } = versionsDefinition(dialect, spec);
  const mayAlter = shape.madeBy === "gateway" && count >= MANY_ROWS;
  // Sorting once beats growing an index row by row. With sources, other feeds may be using the table.
  const idleIndexes = indexes.filter((index) => index.whereNotNull);
  const builtLast = mayAlter && rowsBefore === 0 && !spec.sources ? indexes.filter((index) => !index.whereNotNull) : [];
  await executeAll(
    db,
    builtLast.map((index) => dialect.dropIndex(index)),
  );
  const added = await db.bulkInsert({
    table,
    columns,
    count,
    idleIndexes,
    blocks: versionRows(db, spec, load, blocks),
    loadId: load.id,
  });
  expectRows(added, count, table, "added");
  await executeAll(
    db,
    builtLast.map((index) => dialect.createIndex(index)),
  );
  if (mayAlter && count > rowsBefore / 5) await executeAll(db, dialect.analyze(table));
}

export async function recordRejects(db: Database, loadId: number, problems: Iterable<Problem>): Promise<void> {
  let rows = [];
  let characters = 0;
  for (const { line, column, code, level = "reject", message, record = null } of problems) {
    rows.push({ load_id: loadId, line, column_name: column, code, level, message, record });
    characters += message.length + (record?.length ?? 0);
    if (characters < REJECT_CHARACTERS_A_STATEMENT) continue;
    await insertRows(db, REJECTS, rows);
    rows = [];
    characters = 0;
  }
  await insertRows(db, REJECTS, rows);
}

// The history statements, written once for every engine. The diff has decided all that they do.
import sql from "sql-template-tag";
import type { BulkInsert, Database } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import type { FingerprintedBlock } from "../values/fingerprint.js";
import type { Problem } from "../values/problem.js";
import { dateValue, LINE, LOAD_ID, versionsDefinition, versionsTable } from "./layout.js";
import { REJECTS } from "./own-tables.js";
import { mayRemake, type Shape } from "./shape.js";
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
    expectRows(db, await db.execute(statement), versions.length, table, "closed");
  }
}

type Blocks = Iterable<FingerprintedBlock> | AsyncIterable<FingerprintedBlock>;

export interface NewVersions {
  count: number;
  blocks: Blocks;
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
  const mayAlter = count >= MANY_ROWS && (await mayRemake(db, shape, versionsTable(spec)));
  // With sources, other feeds may be using the table.
  const indexesLast = mayAlter && rowsBefore === 0 && !spec.sources;
  if (indexesLast) await dropIndexes(db, spec);
  await insertVersions(db, spec, load, blocks, { count });
  if (indexesLast) await buildIndexes(db, spec);
  if (mayAlter && count > rowsBefore / 5) await executeAll(db, db.dialect.analyze(versionsTable(spec)));
}

async function insertVersions(
  db: Database,
  spec: EntitySpec,
  load: Lineage,
  blocks: Blocks,
  known: Pick<BulkInsert, "count" | "truncated">,
) {
  const { table, columns, indexes } = versionsDefinition(db.dialect, spec);
  const idleIndexes = indexes.filter((index) => index.whereNotNull);
  const rows = versionRows(db, spec, load, blocks);
  const added = await db.bulkInsert({ table, columns, ...known, idleIndexes, blocks: rows, loadId: load.id });
  if (known.count !== undefined) expectRows(db, added, known.count, table, "added");
  return added;
}

/** Sorting once beats growing an index row by row. These are the ones that new versions enter. */
const busyIndexes = ({ dialect }: Database, spec: EntitySpec) =>
  versionsDefinition(dialect, spec).indexes.filter((index) => !index.whereNotNull);
const dropIndexes = (db: Database, spec: EntitySpec) =>
  executeAll(
    db,
    busyIndexes(db, spec).map((index) => db.dialect.dropIndex(index)),
  );
const buildIndexes = (db: Database, spec: EntitySpec) =>
  executeAll(
    db,
    busyIndexes(db, spec).map((index) => db.dialect.createIndex(index)),
  );

/**
 * Starts on an entity's first rows before their verdict, and returns what takes the place of `openVersions`; or null if
 * the table is in use or not empty. They follow a truncation, so that a bad file leaves no dead space behind.
 */
export async function openVersionsAhead(db: Database, spec: EntitySpec, load: Lineage, ahead: Blocks) {
  const { dialect } = db;
  const table = versionsTable(spec);
  const holdsRows = sql`select 1 as one from ${dialect.table(table)} order by one ${dialect.limit(1)}`;
  if (!(await db.takeIfFree?.(table)) || (await db.query(holdsRows)).length > 0) return null;
  await dropIndexes(db, spec);
  await db.execute(dialect.truncate(table));
  const sent = await insertVersions(db, spec, load, ahead, { truncated: true });

  return async function finish({ count, blocks }: NewVersions, isAheadWhole: boolean): Promise<void> {
    if (!isAheadWhole || sent !== count) {
      await db.execute(dialect.truncate(table));
      await insertVersions(db, spec, load, blocks, { count, truncated: true });
    }
    await buildIndexes(db, spec);
    await executeAll(db, dialect.analyze(table));
  };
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

// The history statements, written once for every engine. The diff has decided all that they do.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import type { FingerprintedBlock, VersionId } from "../values/fingerprint.js";
import type { Problem } from "../values/problem.js";
import { thresholds } from "../values/thresholds.js";
import { dateValue, LINE, LOAD_ID, versionsDefinition, versionsTable } from "./layout.js";
import { sameVersion } from "./lines.js";
import { REJECTS } from "./own-tables.js";
import { restrictionsOn } from "./shape.js";
import { executeAll, expectRows, insertRows } from "./statements.js";
import { versionRows, type Lineage } from "./version-rows.js";

const REJECT_CHARACTERS_A_STATEMENT = 2 ** 21;

/** Ends these current versions on a date. */
export async function closeVersions(db: Database, spec: EntitySpec, date: IsoDate, batches: Iterable<VersionId[]>) {
  const { dialect } = db;
  const table = versionsTable(spec);
  const set = sql`_valid_to = ${dateValue(dialect, date)}`;
  for (const versions of batches) {
    const statement = dialect.updateFrom(
      table,
      set,
      dialect.rows([LOAD_ID, LINE], versions),
      sql`${sameVersion(dialect)} and t._valid_to is null`,
    );
    expectRows(db, await db.execute(statement), versions.length, table, "closed");
  }
}

/** How many versions are added, and how many current rows their feed had before. */
export interface Growth {
  count: number;
  rowsBefore: number;
}

export interface NewVersions extends Growth {
  blocks: Iterable<FingerprintedBlock>;
  /** Another database whose minted ids stand, for a load into a scratch one. */
  earlierIds?: Database;
}

/** Adds a load's judged rows to the history. */
export function openVersions(db: Database, spec: EntitySpec, load: Lineage, versions: NewVersions): Promise<void> {
  const { table, columns, indexes } = versionsDefinition(db.dialect, spec);
  const idleIndexes = indexes.filter((index) => index.whereNotNull);
  const blocks = versionRows(db, spec, load, versions.blocks, versions.earlierIds);
  return addVersions(db, spec, versions, () =>
    db.bulkInsert({ table, columns, count: versions.count, idleIndexes, blocks, loadId: load.id }),
  );
}

/** Runs `insert`, which returns how many versions it added, and sees to the table's indexes and statistics. */
export async function addVersions(
  db: Database,
  spec: EntitySpec,
  { count, rowsBefore }: Growth,
  insert: () => Promise<number>,
): Promise<void> {
  if (count === 0) return;
  const { dialect } = db;
  const { table, indexes } = versionsDefinition(dialect, spec);
  const isLarge = count >= thresholds.manyRows && count > rowsBefore / 5;
  // Sorting once beats growing an index row by row. With sources, the table may hold other feeds' rows.
  const buildsLast = isLarge && rowsBefore === 0 && !spec.sources && dialect.rebuildsIndexesUnseen;
  const deferred = buildsLast ? indexes.filter((index) => !index.whereNotNull) : [];
  await executeAll(db, deferred.map(dialect.dropIndex));
  expectRows(db, await insert(), count, table, "added");
  await executeAll(db, deferred.map(dialect.createIndex));
  if (isLarge && !(await restrictionsOn(db, table)).includes("not owner")) await executeAll(db, dialect.analyze(table));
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

// Makes a feed's import rows those of one load: the rows that its file had accepted, or with `import: changes` those that
// opened a version. A snapshot's rows carry the load and line of their versions, so an unchanged row can stay in place.
import sql, { type Sql } from "sql-template-tag";
import type { Database } from "../db/database.js";
import { versionBatches } from "../judge/diff/version-list.js";
import type { Changes } from "../judge/judge-file.js";
import { selectRows } from "../judge/judged-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { thresholds } from "../values/thresholds.js";
import {
  copyImportRows,
  countImportRows,
  deleteAllImportRows,
  deleteImportRows,
  importedLoadId,
  insertImportRows,
  isOneOf,
  recordImport,
} from "../warehouse/import-table.js";
import { importTable, isCurrent, ofSource } from "../warehouse/layout.js";
import { ofLoads } from "../warehouse/lines.js";
import { openedBy, specDigestOf, type Load, type NewLoad } from "../warehouse/loads.js";
import { restrictionsOn } from "../warehouse/shape.js";
import { expectRows } from "../warehouse/statements.js";
import type { AcceptedLoad } from "./history.js";

/** Each statement that deletes some rows reads the whole table. Past this many, it is quicker to write it whole. */
const MOST_DELETES = 8;

/** The connection that writes import tables, in a transaction, and the name under which it sees an entity's history. */
export interface ImportSession {
  db: Database;
  historyOf(spec: EntitySpec): Promise<Sql>;
}

/** Plain data, so that another thread can write the rows. */
export interface ImportRows {
  /** The spec that the load ran under. */
  spec: EntitySpec;
  load: NewLoad;
  /** The load whose import rows may be patched. */
  previous: Load | null;
  /** May be null unless `needsFile`. */
  changes: Pick<Changes, "rows" | "closed" | "withheld"> | null;
}

export function importRowsOf({ spec, load, previous, changes: { rows, closed, withheld } }: AcceptedLoad): ImportRows {
  return { spec, load, previous, changes: { rows, closed, withheld } };
}

/** Whether some of a load's import rows stand for versions that earlier loads opened. */
export function hasOlderVersions(spec: EntitySpec, load: NewLoad): boolean {
  return spec.mode === "snapshot" && load.imported > openedBy(load);
}

/** Whether the history alone cannot tell which import rows a load had. */
export function needsFile(spec: EntitySpec, load: NewLoad): boolean {
  return load.imported > openedBy(load) && (spec.mode !== "snapshot" || load.counts.rejected > 0);
}

/** Once the load's history has been written. */
export async function writeImport(session: ImportSession, rows: ImportRows): Promise<void> {
  await finishImport(session, rows, await startImport(session.db, rows));
}

/** The part that does not read the history, and so can run beside its writing. Returns whether every row is in. */
export async function startImport(db: Database, rows: ImportRows): Promise<boolean> {
  const { spec, load, changes } = rows;
  const isPatch = (await mayPatch(db, rows)) && (await deleteClosed(db, rows));
  if (!isPatch) await deleteAllImportRows(db, spec, load);
  if (!changes || (!isPatch && hasOlderVersions(spec, load))) return false;
  // The history gets the same rows, and sending them once is enough.
  if (!isPatch && db.dialect.stagesBulkInserts && load.imported === openedBy(load)) return false;

  const count = isPatch ? openedBy(load) : load.imported;
  // With `import: changes`, as with a patch, only the rows that opened a version go in.
  const blocks = selectRows(changes.rows, count === openedBy(load) ? "opened" : "accepted");
  expectRows(db, await insertImportRows(db, spec, load.id, count, blocks), count, importTable(spec), "added");
  return true;
}

export async function finishImport(session: ImportSession, rows: ImportRows, hasEveryRow: boolean): Promise<void> {
  if (!hasEveryRow) await copyFromHistory(session, rows);
  // After the rows: a page changed before and after them would make SQLite go over its whole log again.
  await recordImport(session.db, rows.load, rows.load);
}

/** Only a table that is known to hold exactly the current versions is patched. */
async function mayPatch(db: Database, { spec, load, previous, changes }: ImportRows): Promise<boolean> {
  if (!previous || !changes || !hasOlderVersions(spec, load)) return false;
  if (previous.specDigest !== specDigestOf(spec) || previous.counts.rejected + load.counts.rejected > 0) return false;
  // These differ if a version was deleted by hand, which leaves its import row with nothing to close it.
  if (previous.imported - changes.closed.count + openedBy(load) !== load.imported) return false;
  if (changes.closed.count > MOST_DELETES * thresholds.versionsDeleted) return false;
  if ((await importedLoadId(db, load)) !== previous.id) return false;
  // A user's trigger may count on seeing every row of each file.
  if ((await restrictionsOn(db, importTable(spec))).includes("trigger")) return false;
  const { all, ofLoad } = await countImportRows(db, spec, previous);
  return all === previous.imported && ofLoad === openedBy(previous);
}

/** Returns whether the table had a row for each closed version. */
async function deleteClosed(db: Database, { spec, load, changes }: ImportRows): Promise<boolean> {
  let deleted = 0;
  for (const versions of versionBatches(changes!.closed, thresholds.versionsDeleted))
    deleted += await deleteImportRows(db, spec, load, versions);
  return deleted === changes!.closed.count;
}

async function copyFromHistory({ db, historyOf }: ImportSession, { spec, load, changes }: ImportRows): Promise<void> {
  const { dialect } = db;
  const wanted = hasOlderVersions(spec, load) ? ofSource(load.source) : ofLoads(dialect, [load]);
  // A rejected row leaves its version current, but is no import row. One statement can leave out only so many.
  const withheld = changes ? versionBatches(changes.withheld, thresholds.versionsDeleted) : null;
  const first = withheld?.next().value;
  const isAccepted = first ? sql`not (${isOneOf(dialect, first)})` : sql`1 = 1`;
  const versions = sql`${await historyOf(spec)} where ${wanted} and ${isCurrent(spec)} and ${isAccepted}`;
  let copied = await copyImportRows(db, spec, versions);
  for (const rest of withheld ?? []) copied -= await deleteImportRows(db, spec, load, rest);
  expectRows(db, copied, load.imported, importTable(spec), "added");
}

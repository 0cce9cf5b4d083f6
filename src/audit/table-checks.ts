// What a reconciliation asks of the target besides its rows.
import sql, { join, type Sql } from "sql-template-tag";
import { selectFiles } from "../control/files.js";
import { parentCheckOf } from "../control/stale-feeds.js";
import type { Database } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import { checkUpToDate } from "../intake/home-target.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { plural } from "../values/words.js";
import { currentView, definitionIn, exactKey, isCurrent, ofSource, versionsTable } from "../warehouse/layout.js";
import { readLoads, type Load } from "../warehouse/loads.js";
import { SHAPES } from "../warehouse/own-tables.js";
import { readPositions } from "../warehouse/positions.js";
import { lockEntity, lockFeed, planShape, readShape } from "../warehouse/shape.js";
import type { TableRole } from "./reconciliation.js";
import type { Gap } from "./replay.js";

export interface EntitySnapshot {
  shape: EntitySpec;
  /** Null where there is no import table. */
  importShape: EntitySpec | null;
  /** Those in force, oldest first. */
  loads: Load[];
}

/**
 * Begins a transaction between two loads, when the import table and the home's records agree with the ledger.
 * `snapshot` is null where the entity has no tables.
 */
export function openSnapshot(home: Home, db: Database | null, { entity, source }: Feed) {
  return withLock(home, "load", async (): Promise<{ snapshot: EntitySnapshot | null; findings: string[] }> => {
    const snapshot = db && (await snapshotOf(db, { entity, source }));
    const findings: string[] = [];
    const files = selectFiles(home, "WHERE status = 'loaded' AND entity = ? GROUP BY source", entity);
    for (const file of db ? files.filter((each) => source === null || each.source === source) : []) {
      await checkUpToDate(home, db!, { entity, source: file.source }).catch((error) => {
        if (!(error instanceof UsageError)) throw error;
        findings.push(error.message);
      });
    }
    const { stale } = parentCheckOf(home, entity);
    findings.push(...stale.filter((feed) => source === null || feed.source === source).map(({ text }) => text));
    return { snapshot, findings };
  });
}

async function snapshotOf(db: Database, { entity, source }: Feed): Promise<EntitySnapshot | null> {
  // The locks come before the snapshot, so that it includes whatever they waited for.
  await lockEntity(db, "ods", entity, "shared");
  for (const feed of await readPositions(db, source === null ? { entity } : { entity, source }))
    await lockFeed(db, feed, "shared");
  await db.begin();
  const shape = await readShape(db, "ods", entity);
  if (!shape) return null;
  const { spec } = shape;
  const wanted = sql`entity = ${entity} and status = 'loaded'${source === null ? sql`` : sql` and source = ${source}`} order by id`;
  // This throws, and says how to mend it, where a table's columns have been altered.
  await planShape(db, "ods", spec, shape);
  const hasImport = (await db.columnsOf(SHAPES.imp.table)) && (await db.columnsOf({ area: "imp", name: spec.table }));
  const importShape = (hasImport && (await readShape(db, "imp", entity))?.spec) ?? null;
  return { shape: spec, importShape, loads: await readLoads(db, wanted) };
}

/** Counts that can be checked without a file: the view's rows, and the versions of loads whose files are gone. */
export async function ledgerFindings(db: Database, { shape }: EntitySnapshot, gaps: Gap[]): Promise<string[]> {
  const { dialect } = db;
  const count = async (from: Sql) =>
    Number((await db.query<{ n: string }>(sql`select count(*) as n from ${from}`))[0]!.n);
  const versions = dialect.table(versionsTable(shape));
  const findings: string[] = [];
  const byLoad = sql`select _load_id, count(*) as n from ${versions} group by _load_id`;
  const counted = gaps.length > 0 ? await db.query<{ _load_id: string; n: string }>(byLoad) : [];
  const rowsOf = new Map(counted.map((row) => [Number(row._load_id), Number(row.n)]));
  for (const { load } of gaps) {
    const [stored, recorded] = [rowsOf.get(load.id) ?? 0, load.counts.inserted + load.counts.updated];
    if (stored !== recorded)
      findings.push(
        `The load of ${load.file} (${feedName(load)}, ${load.date}) added ${plural(recorded, "row")}, but the table has ${stored} from it.`,
      );
  }
  const view = currentView(shape);
  if (!view) return findings;
  if (!(await db.columnsOf(view))) return [...findings, `The view ods.${view.name} is gone.`];
  const [shown, current] = [await count(dialect.table(view)), await count(sql`${versions} where ${isCurrent(shape)}`)];
  if (shown !== current)
    findings.push(`ods.${view.name} shows ${plural(shown, "row")}, but its history has ${current} that are current.`);
  return findings;
}

/** How many rows repeat another's key. */
export async function duplicateKeys(
  db: Database,
  snapshot: EntitySnapshot,
  role: TableRole,
  source: string | null,
): Promise<string> {
  const { dialect } = db;
  const shape = role === "import" ? snapshot.importShape : snapshot.shape;
  if (!shape) return "0";
  const table = dialect.table(definitionIn(role === "import" ? "imp" : "ods", dialect, shape).table);
  const key = identifiers([...(shape.sources ? ["_source"] : []), ...exactKey(dialect, shape).map(({ name }) => name)]);
  const where = join([ofSource(source), ...(role === "import" ? [] : [isCurrent(shape)])], " and ");
  const [row] = await db.query<{ n: string }>(
    sql`select coalesce(sum(n - 1), 0) as n from (select count(*) as n from ${table} where ${where} group by ${key} having count(*) > 1) as repeated`,
  );
  return row!.n;
}

// An erasure's one transaction on the target: the entity's two tables, and those of all that looked it up.
import sql from "sql-template-tag";
import { erasuresOf, pinLines, saveErasure } from "../../control/erasures.js";
import { writeFact } from "../../control/facts.js";
import { fileByKey, selectFiles } from "../../control/files.js";
import type { Database } from "../../db/database.js";
import type { Home } from "../../home/home.js";
import { writerFor } from "../../load/writers/writer-for.js";
import { keyColumns, type EntitySpec } from "../../spec/entity-spec.js";
import { erasureRules } from "../../spec/erased-cells.js";
import { keyId, keyText } from "../../values/erasure.js";
import { messageOf } from "../../values/errors.js";
import { groupBy } from "../../values/group-by.js";
import { erasureIds, recordErasures } from "../../warehouse/erasures.js";
import { explainDbError } from "../../warehouse/error-advice.js";
import { readLoads, specOfLoad, type Load } from "../../warehouse/loads.js";
import { PACK_PAGES, PACKS, SHAPES } from "../../warehouse/own-tables.js";
import { lockEntity, readShape } from "../../warehouse/shape.js";
import type { RepairContext, RepairSession } from "../plan.js";
import { scrubber, scrubFindings, scrubRejects } from "./problems.js";
import { clearRows, findErasedRows, type ErasedRow, type StoredTable } from "./stored-rows.js";

/** An entity that has tables, with its loads in force and the specs that they ran under. */
export interface Reached extends StoredTable {
  loads: Map<number, Load>;
  ranUnder: EntitySpec[];
}

/** These entities and all that have looked them up, however indirectly, whether or not they still have a spec. Parents first. */
export async function entitiesReached({ db }: Pick<RepairContext, "db">, erased: string[]): Promise<Reached[]> {
  const shapes = await db.query<{ spec: string }>(
    sql`select spec from ${db.dialect.table(SHAPES.ods.table)} order by entity`,
  );
  const all: Reached[] = [];
  for (const { spec } of shapes) all.push(await historyOf(db, JSON.parse(spec) as EntitySpec));
  const reached = new Set<Reached>();
  function add(entity: Reached, path: Reached[]): void {
    // Going to the end again puts it behind each of its parents.
    reached.delete(entity);
    reached.add(entity);
    for (const other of all) if (!path.includes(other) && looksUp(other, entity)) add(other, [...path, other]);
  }
  for (const entity of all) if (erased.includes(entity.shape.entity)) add(entity, [entity]);
  return [...reached];
}

const looksUp = ({ ranUnder }: Reached, { shape }: Reached): boolean =>
  ranUnder.some(({ lookups }) => lookups.some(({ entity, reads }) => entity === shape.entity && reads.length > 0));

async function historyOf(db: Database, shape: EntitySpec): Promise<Reached> {
  const inForce = await readLoads(db, sql`entity = ${shape.entity} and status = 'loaded'`);
  const loads = new Map(inForce.map((load) => [load.id, load]));
  const specs = new Map<string | undefined, EntitySpec>();
  for (const load of inForce)
    if (!specs.has(load.specDigest)) specs.set(load.specDigest, (await specOfLoad(db, load))!);
  const specOf = (loadId: number) => specs.get(loads.get(loadId)?.specDigest) ?? shape;
  return { db, area: "ods", shape, specOf, loads, ranUnder: [shape, ...specs.values()] };
}

/** It may be done twice. On SQLite the import tables commit just after the rest. */
export async function eraseInTables({ home, target }: RepairSession, entities: string[]): Promise<void> {
  const { db } = target;
  try {
    await db.begin();
    const planned = await entitiesReached({ db }, entities);
    for (const { shape } of planned) await lockEntity(db, "ods", shape.entity, "exclusive");
    // Another home may have loaded before the locks were taken.
    const reached = await entitiesReached({ db }, entities);
    for (const entity of reached) await eraseHistory(home, entity, reached);
    const recorded = await erasureIds(db);
    await recordErasures(
      db,
      erasuresOf(home).filter(({ id, isInherited }) => !isInherited && !recorded.has(id)),
    );
    await writerFor(target).commitWithImports(async (session) => {
      for (const { shape, specOf } of reached) {
        const imported = (await readShape(session.db, "imp", shape.entity))?.spec;
        const table: StoredTable | undefined = imported && { db: session.db, area: "imp", shape: imported, specOf };
        if (table) await clearRows(table, await findErasedRows(table, erasuresOf(home)));
      }
    });
  } catch (error) {
    const why = explainDbError(db.dialect, error) ?? messageOf(error);
    throw new Error(`The stored rows of ${entities.join(", ")} are not erased yet. Each pass tries again. ${why}`, {
      cause: error,
    });
  } finally {
    await db.rollback();
  }
}

async function eraseHistory(home: Home, entity: Reached, reached: Reached[]): Promise<void> {
  const { db, shape, loads } = entity;
  const found = await findErasedRows(entity, erasuresOf(home));
  // Two versions that differed only in what is erased stay two.
  const opened = shape.mode === "append" ? [] : found.filter(({ loadId }) => loads.has(loadId));
  pinLines(
    home,
    opened.map(({ loadId, line }) => ({ fileKey: loads.get(loadId)!.fileKey, line })),
  );
  if (reached.some((other) => looksUp(other, entity)) && reached.some((other) => looksUp(entity, other)))
    inheritErasure(home, entity, found);
  await clearRows(entity, found);
  // The packed baseline holds digests of values and of whole records. The feed's next load packs it again.
  for (const { table } of [PACKS, PACK_PAGES])
    await db.execute(sql`delete from ${db.dialect.table(table)} where entity = ${shape.entity}`);
  await scrubEntityProblems(home, entity);
  // The last reconciliation may quote the rows that differed.
  writeFact(home, `reconciliation ${shape.entity}`, null);
}

/** A row that looked an erased key up may be looked up in its turn. */
function inheritErasure(home: Home, { shape }: Reached, found: ErasedRow[]): void {
  const [latest] = erasuresOf(home).slice(-1);
  const groups = groupBy(found, ({ source, erased }) => JSON.stringify([shape.entity, source, erased.columns]));
  for (const [id, rows] of groups) {
    const keys = rows.map(({ key }) => keyColumns(shape).map((column, at) => keyText(column, key[at] ?? "")));
    const { source, erased } = rows[0]!;
    saveErasure(home, {
      ...latest!,
      ...{ id, entity: shape.entity, source, keyColumns: shape.key, columns: erased.columns, isInherited: true },
      keys: [...new Map(keys.map((key) => [keyId(key), key])).values()],
    });
  }
}

/** The rows of erased keys themselves are found by their lines, when their files are searched. */
async function scrubEntityProblems(home: Home, { db, shape, loads, specOf }: Reached): Promise<void> {
  const scrubFor = (spec: EntitySpec, source: string | null, isSearched: boolean) =>
    scrubber(spec, erasureRules(spec, erasuresOf(home), source), isSearched ? () => false : undefined);
  for (const load of loads.values()) {
    if (load.counts.rejected + load.warned === 0) continue;
    const isSearched = fileByKey(home, load.fileKey) !== undefined;
    await scrubRejects(home, db, load, scrubFor(specOf(load.id), load.source, isSearched));
  }
  const withFindings = "WHERE entity = ? AND id IN (SELECT fileId FROM file_findings)";
  for (const record of selectFiles(home, withFindings, shape.entity))
    scrubFindings(home, record, scrubFor(specOf(record.loadId ?? 0), record.source, true));
}

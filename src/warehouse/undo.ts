// Takes loads back out of the history. Each function runs in the caller's transaction, with the entity locked.
import sql, { type Sql } from "sql-template-tag";
import type { Area, Database, TableName } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { compareSpecs } from "../spec/spec-change.js";
import { feedName, type Feed } from "../values/feed.js";
import { rewindPack } from "./baseline.js";
import { currentView, dateValue, definitionIn, isCurrent, ofSource, versionsTable } from "./layout.js";
import { ofLoads } from "./lines.js";
import { lastLoad, openedBy, type Load } from "./loads.js";
import { IMPORTS, LOADS, OF_A_LOAD, SHAPES } from "./own-tables.js";
import {
  alterTables,
  applyShape,
  createView,
  dropTables,
  existingTables,
  planShape,
  readShape,
  rightsToKeep,
  restrictionsOn,
} from "./shape.js";
import { changeTables, executeAll, nameInWords } from "./statements.js";
import { countCurrentRows } from "./stored-rows.js";
import { storedColumns } from "./table-definition.js";
import type { Target } from "./target.js";

/** A feed's rows are not those that its loads wrote. */
export class ChangedByHand extends Error {}

/** The ledger keeps the load's row. Minted ids stay too, so that a key gets the same one when it comes back. */
export async function retireLoad(db: Database, id: number, status: "rewound" | "replaced"): Promise<void> {
  await db.execute(sql`update ${db.dialect.table(LOADS.table)} set status = ${status} where id = ${id}`);
  for (const { table } of OF_A_LOAD)
    await db.execute(sql`delete from ${db.dialect.table(table)} where load_id = ${id}`);
}

/** Removes the versions that a feed's last loads opened, and reopens those that they closed. Retire them first. */
export async function undoVersions(db: Database, feed: Feed, loads: Load[]): Promise<void> {
  const { dialect } = db;
  const { spec } = (await readShape(db, "ods", feed.entity))!;
  const table = dialect.table(versionsTable(spec));
  // All of the last load's versions are current, and saying so lets an index find them.
  const opened = sql`${ofLoads(dialect, loads)} and ${loads.length === 1 ? isCurrent(spec) : sql`1 = 1`}`;
  const removed = await db.execute(sql`delete from ${table} where ${opened}`);
  const notAsLeft = new ChangedByHand(
    `The rows of ${feedName(feed)} are not as its loads left them, so those cannot be undone one by one. ` +
      `Were rows changed by hand? "gateway rebuild ${feed.entity}" makes them again from the archive.`,
  );
  if (removed !== loads.reduce((sum, load) => sum + openedBy(load), 0)) throw notAsLeft;
  if (spec.mode !== "append") {
    const closed = sql`_valid_to is not null and _valid_to >= ${dateValue(db.dialect, loads[0]!.date)}`;
    await db
      .execute(sql`update ${table} set _valid_to = null where ${ofSource(feed.source)} and ${closed}`)
      .catch((error: unknown) => {
        throw dialect.errorKindOf(error) === "repeated key" ? notAsLeft : error;
      });
  }
  const kept = await lastLoad(db, feed);
  if ((await countCurrentRows(db, spec, feed)) !== (kept?.currentRows ?? 0)) throw notAsLeft;
  if (kept) await rewindPack(db, feed, loads, kept);
}

/** Whether the entity's tables are as the gateway left them, and can follow this spec. */
export async function tablesFit(db: Database, area: Area, spec: EntitySpec): Promise<boolean> {
  const shape = await readShape(db, area, spec.entity);
  if (!shape || compareSpecs(shape.spec, spec).breaking.length > 0) return false;
  const { table, columns } = definitionIn(area, db.dialect, shape.spec);
  const actual = await db.columnsOf(table);
  if (!actual || (shape.madeBy === "gateway" && actual.length > columnCount(db, area, columns))) return false;
  return planShape(db, area, spec, shape).then(
    () => true,
    () => false,
  );
}

/** Locks at once all the tables that these specs will alter. One entity after another could deadlock with a reader. */
export async function lockAlteredTables(db: Database, specs: EntitySpec[]): Promise<void> {
  const shapes: EntitySpec[] = [];
  for (const spec of specs) {
    const shape = await readShape(db, "ods", spec.entity);
    const isUnaltered = async () =>
      (await tablesFit(db, "ods", spec)) && (await planShape(db, "ods", spec, shape)).statements.length === 0;
    if (shape && !(await isUnaltered())) shapes.push(shape.spec);
  }
  if (shapes.length < 2) return;
  const tables: TableName[] = [];
  for (const shape of shapes) tables.push(...(await existingTables(db, shape)));
  await changeTables(db, [], `The tables of ${shapes.map(({ entity }) => entity).join(", ")}`, { tables });
}

/** Those that `emptyTables` would drop for these specs. */
export async function tablesToDrop(target: Target, specs: EntitySpec[]): Promise<string[]> {
  const names: string[] = [];
  for (const spec of specs) {
    for (const area of ["ods", "imp"] as const) {
      const db = area === "ods" ? target.db : await target.imports();
      const shape = await readShape(db, area, spec.entity);
      if (!shape || (await tablesFit(db, area, spec))) continue;
      const { table } = definitionIn(area, db.dialect, shape.spec);
      if (await db.columnsOf(table)) names.push(nameInWords(db.dialect, table));
    }
  }
  return names;
}

function columnCount({ dialect }: Database, area: Area, columns: Parameters<typeof storedColumns>[1]): number {
  return storedColumns(dialect, columns).length + (area === "ods" && dialect.rowIdColumn ? 1 : 0);
}

/** Leaves the entity's tables empty and in the spec's shape. Tables that fit are kept, with their grants and views. */
export async function emptyTables(db: Database, area: Area, spec: EntitySpec): Promise<void> {
  const { dialect } = db;
  const ofEntity = sql`where entity = ${spec.entity}`;
  const shape = await readShape(db, area, spec.entity);
  if (area === "imp") await db.execute(sql`delete from ${dialect.table(IMPORTS.table)} ${ofEntity}`);
  let rights: Sql[] = [];
  if (shape && (await tablesFit(db, area, spec))) {
    const { table, indexes } = definitionIn(area, dialect, shape.spec);
    await db.execute(sql`delete from ${dialect.table(table)}`);
    // An index or the view may have been dropped by hand.
    const isOwn = shape.madeBy === "gateway" && !(await restrictionsOn(db, table)).includes("not owner");
    if (isOwn) await executeAll(db, indexes.flatMap(dialect.restoreIndex));
    const view = area === "ods" && currentView(spec);
    if (view && !(await db.columnsOf(view)))
      await changeTables(db, createView(dialect, area, shape.spec), `The view of ${spec.entity}`, {
        forDba: "have a DBA put it back.",
      });
  } else if (shape) {
    rights = await rightsToKeep(db, area, spec);
    const forDba =
      `rewind ${spec.entity} to before its first load, have a DBA run what gateway ddl then prints, ` +
      "and load the files again with gateway retry.";
    await alterTables(db, area, shape.spec, dropTables(dialect, area, shape.spec), forDba);
    await db.execute(sql`delete from ${dialect.table(SHAPES[area].table)} ${ofEntity}`);
  }
  await applyShape(db, await planShape(db, area, spec, await readShape(db, area, spec.entity)));
  await executeAll(db, rights);
}

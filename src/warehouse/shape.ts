// Keeps an entity's tables in the shape of its spec, one area at a time.
import sql, { raw, type Sql } from "sql-template-tag";
import type { Area, Database, Dialect, TableName } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { compareSpecs } from "../spec/spec-change.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { currentView, definitionIn, importTable, versionsDefinition, versionsTable } from "./layout.js";
import { SHAPES } from "./own-tables.js";
import { sameRights } from "./rights.js";
import { changeTables, insertRows, inTransaction, nameInWords } from "./statements.js";
import { createTable, storedColumns, type TableDefinition } from "./table-definition.js";
import type { Target } from "./target.js";

export interface Shape {
  spec: EntitySpec;
  /** A DBA's tables may have more columns, and other indexes. */
  madeBy: "gateway" | "dba";
}

type Restriction = "not owner" | "trigger";

export interface ShapePlan {
  area: Area;
  spec: EntitySpec;
  /** As recorded before this plan. */
  shape: Shape | null;
  /** Free of parameters, so that a DBA can run them. */
  statements: Sql[];
  /** Whether the record is out of date. It can be with no statements, once a DBA has run them. */
  pending: boolean;
}

export async function readShape(db: Database, area: Area, entity: string): Promise<Shape | null> {
  const [row] = await db.query<{ spec: string; made_by: Shape["madeBy"] }>(
    sql`select spec, made_by from ${db.dialect.table(SHAPES[area].table)} where entity = ${entity}`,
  );
  return row ? { spec: JSON.parse(row.spec) as EntitySpec, madeBy: row.made_by } : null;
}

/** `not owner` if the account may not alter the table, and `trigger` if it has a user's triggers or foreign keys. */
export async function restrictionsOn(db: Database, table: TableName): Promise<Restriction[]> {
  const [select] = db.dialect.restrictionsOn(table);
  return select ? (await db.query<{ restriction: Restriction }>(select)).map(({ restriction }) => restriction) : [];
}

/** Loads share this lock. A change of shape, and a repair, hold it alone. */
export function lockEntity(db: Database, area: Area, entity: string, mode: "shared" | "exclusive"): Promise<void> {
  return db.lock(`${area} entity ${entity}`, mode);
}

/** A load holds its own feed alone, and shares those that it looks up. */
export function lockFeed(db: Database, feed: Feed, mode: "shared" | "exclusive"): Promise<void> {
  return db.lock(`feed ${feedName(feed)}`, mode);
}

function differs(shape: Shape | null, spec: EntitySpec): boolean {
  return !shape || Object.values(compareSpecs(shape.spec, spec)).some((changes: unknown[]) => changes.length > 0);
}

/** Locks the entity's tables for a load, and works out what must change in them first. */
export async function lockShape(db: Database, area: Area, spec: EntitySpec): Promise<ShapePlan> {
  // Sources load side by side, and only one may make their import table again.
  const isGone = area === "imp" && spec.sources && !(await db.columnsOf(definitionIn(area, db.dialect, spec).table));
  const mode = isGone || differs(await readShape(db, area, spec.entity), spec) ? "exclusive" : "shared";
  await lockEntity(db, area, spec.entity, mode);
  return planShape(db, area, spec, await readShape(db, area, spec.entity));
}

/** Throws where the spec has changed in a way that needs a rebuild, or a table has been altered by hand. */
export async function planShape(db: Database, area: Area, spec: EntitySpec, shape: Shape | null): Promise<ShapePlan> {
  const { dialect } = db;
  const wanted = definitionIn(area, dialect, spec);
  const plan = (statements: Sql[]) => ({ area, spec, shape, statements, pending: differs(shape, spec) });
  const breaking = shape ? compareSpecs(shape.spec, spec).breaking : [];
  if (shape && breaking.length > 0) {
    const old = dialect.table(definitionIn(area, dialect, shape.spec).table);
    const [row] = await db.query(sql`select 1 as one from ${old} order by one ${dialect.limit(1)}`);
    if (!row) {
      const rights = await rightsToKeep(db, area, spec);
      // Without its record, tables that a DBA has made again are taken as they stand.
      const forget = sql`delete from ${dialect.table(SHAPES[area].table)} where entity = ${raw(`'${spec.entity}'`)}`;
      return plan([...dropTables(dialect, area, shape.spec), ...createTables(dialect, area, spec), ...rights, forget]);
    }
    throw new UsageError(
      `${spec.file} has changed in a way that the rows already loaded cannot follow. ${breaking.join(" ")} ` +
        `Undo the change, or load the archive again under it: gateway rebuild ${spec.entity}`,
    );
  }
  const actual = await db.columnsOf(wanted.table);
  if (!actual && (!shape || area === "imp")) return { ...plan(createTables(dialect, area, spec)), pending: true };
  if (!actual) throw altered(dialect, wanted.table, spec, "it is gone");

  const before = shape && definitionIn(area, dialect, shape.spec);
  const { adds, widenings } = alterations(dialect, spec, wanted, before, new Map(actual.map((c) => [c.name, c.type])));
  const view = area === "ods" ? currentView(spec) : null;
  if (adds.length + widenings.length === 0) return plan([]);
  const shown = view && (await db.columnsOf(view))?.map((column) => column.name);
  if (view && shown && widenings.length === 0)
    return plan([...adds, ...dialect.replaceView(view, currentRows(dialect, spec, shown))]);
  const indexes = widenings.length > 0 ? wanted.indexes : [];
  return plan([
    ...(view && shown ? [sql`drop view ${dialect.table(view)}`] : []),
    ...indexes.map((index) => dialect.dropIndex(index)),
    ...adds,
    ...widenings,
    ...indexes.map((index) => dialect.createIndex(index)),
    ...createView(dialect, area, spec),
    ...(view && shown ? await sameRights(db, [view], shown) : []),
  ]);
}

/** To be read before the entity's tables are dropped, and run once they have been made again under this spec. */
export function rightsToKeep(db: Database, area: Area, spec: EntitySpec): Promise<Sql[]> {
  const { table, columns } = definitionIn(area, db.dialect, spec);
  const view = area === "ods" && currentView(spec);
  const names = columns.map(({ name }) => name);
  return sameRights(db, view ? [table, view] : [table], names);
}

function alterations(
  dialect: Dialect,
  spec: EntitySpec,
  wanted: TableDefinition,
  before: TableDefinition | null,
  actual: Map<string, string>,
) {
  const adds: Sql[] = [];
  const widenings: Sql[] = [];
  for (const column of wanted.columns) {
    const old = before?.columns.find(({ name }) => name === column.name);
    const found = actual.get(column.name)?.toLowerCase();
    if (before && !old && !found) {
      adds.push(...storedColumns(dialect, [column]).map((stored) => dialect.addColumn(wanted.table, stored)));
    } else if (old && found === dialect.columnType(old).toLowerCase() && isWidened(dialect, old, column)) {
      widenings.push(...dialect.widenColumn(wanted.table, old, column));
    } else {
      for (const stored of storedColumns(dialect, [column])) {
        const [is, should] = [actual.get(stored.name), dialect.columnType(stored)];
        if (is === undefined) throw altered(dialect, wanted.table, spec, `it has no column ${stored.name}`);
        if (is.toLowerCase() !== should.toLowerCase())
          throw altered(dialect, wanted.table, spec, `its column ${stored.name} is ${is}, not ${should}`);
      }
    }
  }
  return { adds, widenings };
}

function isWidened(dialect: Dialect, old: TableDefinition["columns"][number], column: typeof old): boolean {
  return (
    dialect.columnType(old) !== dialect.columnType(column) ||
    old.scale !== column.scale ||
    old.precision !== column.precision
  );
}

export function altered(dialect: Dialect, table: TableName, spec: EntitySpec, how: string): Error {
  return new Error(
    `The table ${nameInWords(dialect, table)} is not as the gateway left it: ${how}. ` +
      `Put it back as it was, or make it again from the archive: gateway rebuild ${spec.entity}`,
  );
}

/** Columns that the view shows already keep their places. */
function currentRows(dialect: Dialect, spec: EntitySpec, shown: string[] = []): Sql {
  const { table, columns } = versionsDefinition(dialect, spec);
  const all = storedColumns(dialect, columns).map((column) => column.name);
  const names = [...new Set([...shown, ...(spec.id ? [spec.id.sqlName] : []), ...all])];
  const visible = names.filter((name) => all.includes(name) && name !== "_valid_to" && name !== "_hash");
  return sql`select ${identifiers(visible)} from ${dialect.table(table)} where _valid_to is null`;
}

export function createView(dialect: Dialect, area: Area, spec: EntitySpec): Sql[] {
  const view = area === "ods" && currentView(spec);
  return view ? [sql`create view ${dialect.table(view)} as ${currentRows(dialect, spec)}`] : [];
}

function createTables(dialect: Dialect, area: Area, spec: EntitySpec): Sql[] {
  return [...createTable(dialect, definitionIn(area, dialect, spec)), ...createView(dialect, area, spec)];
}

export function dropTables(dialect: Dialect, area: Area, spec: EntitySpec): Sql[] {
  const view = area === "ods" && currentView(spec);
  return [
    ...(view ? [sql`drop view if exists ${dialect.table(view)}`] : []),
    sql`drop table if exists ${dialect.table(definitionIn(area, dialect, spec).table)}`,
  ];
}

/** Makes an entity's tables when its first file comes, so that they can be queried whatever becomes of that file. */
export async function makeTables(target: Target, spec: EntitySpec): Promise<void> {
  if (await readShape(target.db, "ods", spec.entity)) return;
  for (const [area, db] of [
    ["imp", await target.imports()],
    ["ods", target.db],
  ] as const) {
    await inTransaction(db, async () => applyShape(db, await lockShape(db, area, spec)));
  }
}

/** In the caller's transaction. */
export async function shapeImportTable(db: Database, spec: EntitySpec): Promise<void> {
  await applyShape(db, await lockShape(db, "imp", spec));
}

/** In the order to lock them in. The view comes last, since locking it locks its table too. */
export async function existingTables(db: Database, shape: EntitySpec): Promise<TableName[]> {
  const tables: TableName[] = [];
  for (const table of [versionsTable(shape), importTable(shape), currentView(shape)])
    if (table && (await db.columnsOf(table))) tables.push(table);
  return tables;
}

/** Runs statements that alter or drop an entity's tables, which have their shape from `shape`. */
export async function alterTables(db: Database, area: Area, shape: EntitySpec, statements: Sql[], forDba?: string) {
  if (statements.length === 0) return;
  // All of them at once, whichever is altered first.
  const tables = await existingTables(db, shape);
  // Making a table that is not there yet waits for no reader.
  if (!tables.some((table) => table.area === area)) tables.length = 0;
  await changeTables(db, statements, `The ${area} tables of ${shape.entity}`, { tables, forDba });
}

/** Runs a plan, inside the caller's transaction. */
export async function applyShape(db: Database, { area, spec, shape, statements, pending }: ShapePlan): Promise<void> {
  if (shape && !pending) return;
  await alterTables(db, area, shape?.spec ?? spec, statements);
  const madeBy = statements.length > 0 ? "gateway" : (shape?.madeBy ?? "dba");
  await db.execute(sql`delete from ${db.dialect.table(SHAPES[area].table)} where entity = ${spec.entity}`);
  await insertRows(db, SHAPES[area], [{ entity: spec.entity, spec: JSON.stringify(spec), made_by: madeBy }]);
}

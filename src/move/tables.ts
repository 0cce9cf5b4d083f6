// The tables that a move takes along: every entity's, and all of the gateway's own.
import sql from "sql-template-tag";
import type { Area, Database, Dialect, TableName } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { definitionIn, LINE, LOAD_ID } from "../warehouse/layout.js";
import { LOADS, SHAPES, WRITTEN_TABLES } from "../warehouse/own-tables.js";
import type { TableDefinition } from "../warehouse/table-definition.js";

/** An entity's table in one area, under the spec that gave it its shape there. */
export interface EntityTable {
  area: Area;
  spec: EntitySpec;
}

export interface MovedTable extends TableDefinition {
  /** The columns by which a server is asked for the rows, so that they come in the same order each time. */
  order: string[];
  entity?: string;
}

/** Those that the database has a record of, whether or not the entity still has a spec. */
export async function entityTablesOf(db: Database): Promise<EntityTable[]> {
  const tables: EntityTable[] = [];
  for (const area of ["ods", "imp"] as const) {
    if (!(await db.columnsOf(SHAPES[area].table))) continue;
    const rows = await db.query<{ spec: string }>(
      sql`select spec from ${db.dialect.table(SHAPES[area].table)} order by entity`,
    );
    tables.push(...rows.map(({ spec }) => ({ area, spec: JSON.parse(spec) as EntitySpec })));
  }
  return tables;
}

/** As `dialect` defines them. The ledger is last, so that a target that is half copied claims no load. */
export function movedTables(dialect: Dialect, entities: EntityTable[]): MovedTable[] {
  return [
    ...entities.map(({ area, spec }) => ({
      ...definitionIn(area, dialect, spec),
      order: [LOAD_ID.name, LINE.name],
      entity: spec.entity,
    })),
    ...[...WRITTEN_TABLES.filter((own) => own !== LOADS), LOADS].map(ownTable),
  ];
}

/** Who made an entity's tables is true of one database only. */
export function ownTable(own: TableDefinition): MovedTable {
  const isShapes = own === SHAPES[own.table.area];
  const columns = own.columns.filter(({ name }) => !isShapes || name !== "made_by");
  return { ...own, columns, order: own.indexes[0]?.columns ?? [] };
}

/** A table that is not there has none: SQLite's import file may have been lost, and is made again by the next load. */
export async function countRows(db: Database, table: TableName): Promise<number> {
  if (!(await db.columnsOf(table))) return 0;
  return Number((await db.query<{ n: string }>(sql`select count(*) as n from ${db.dialect.table(table)}`))[0]!.n);
}

// The tables that a spec stands for.
import { createHash } from "node:crypto";
import sql, { type Sql } from "sql-template-tag";
import type { Area, Dialect, Index, TableColumn, TableName } from "../db/database.js";
import { exactColumn } from "../db/exact-column.js";
import { keyColumns, valueColumns, type EntitySpec, type NamedColumn } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import type { TableDefinition } from "./table-definition.js";

const SOURCE: TableColumn = { name: "_source", type: "text", length: 128, indexed: true };
export const LOAD_ID: TableColumn = { name: "_load_id", type: "integer" };
export const LINE: TableColumn = { name: "_line", type: "integer" };
export const HASH: TableColumn = { name: "_hash", type: "binary" };

export function tableColumn(dialect: Dialect, spec: EntitySpec, column: NamedColumn): TableColumn {
  const { sqlName: name, type, precision, scale } = column;
  const indexed = spec.key.includes(name);
  const length = column.length ?? (indexed && type === "text" ? dialect.keyLength : undefined);
  return { name, type, length, precision, scale, indexed };
}

/** A key too long for the target's index is that row's problem, and not a fault that would hold the feed for ever. */
export function withKeyLengths(dialect: Dialect, spec: EntitySpec): EntitySpec {
  const columns = spec.columns.map((column) => ({ ...column, length: tableColumn(dialect, spec, column).length }));
  return { ...spec, columns };
}

/** The stored columns by which a key is matched. */
export function exactKey(dialect: Dialect, spec: EntitySpec): TableColumn[] {
  return keyColumns(spec).map((column) => exactColumn(dialect, tableColumn(dialect, spec, column)));
}

/** The table that holds every version of an entity's rows. */
export function versionsTable(spec: EntitySpec): TableName {
  return { area: "ods", name: spec.mode === "append" ? spec.table : `${spec.table}_history` };
}

export function importTable(spec: EntitySpec): TableName {
  return { area: "imp", name: spec.table };
}

/** The view of the current rows. An `append` entity has none: all its rows are current. */
export function currentView(spec: EntitySpec): TableName | null {
  return spec.mode === "append" ? null : { area: "ods", name: spec.table };
}

/** The column with the date on which a version took effect. */
export function validFrom(spec: EntitySpec): string {
  return spec.mode === "append" ? "_date" : "_valid_from";
}

/** The condition that a stored row is from this source. */
export function ofSource(source: string | null): Sql {
  return source === null ? sql`1 = 1` : sql`_source = ${source}`;
}

export function isCurrent(spec: EntitySpec): Sql {
  return spec.mode === "append" ? sql`1 = 1` : sql`_valid_to is null`;
}

/** Its columns are the cells of a judged row, in order. */
export function importDefinition(dialect: Dialect, spec: EntitySpec): TableDefinition {
  const table = importTable(spec);
  const values = valueColumns(spec).map((column) => tableColumn(dialect, spec, column));
  return {
    table,
    columns: [...values, ...(spec.sources ? [SOURCE] : []), LOAD_ID, LINE],
    indexes: spec.sources ? [{ name: indexName(table, "source"), table, columns: [SOURCE.name] }] : [],
    spreadBy: spec.key[0] ?? LINE.name,
  };
}

/** A judged row's cells, then those that `versionRows` adds. */
export function versionsDefinition(dialect: Dialect, spec: EntitySpec): TableDefinition {
  const table = versionsTable(spec);
  const { columns, spreadBy } = importDefinition(dialect, spec);
  if (spec.id) columns.push(tableColumn(dialect, spec, spec.id));
  columns.push({ name: validFrom(spec), type: "date" });
  if (spec.mode !== "append") columns.push({ name: "_valid_to", type: "date" });
  if (spec.key.length > 0) columns.push(HASH);

  const indexes: Index[] = [];
  const index = (role: string, on: string[], more?: Partial<Index>) =>
    indexes.push({ name: indexName(table, role), table, columns: on, ...more });
  const key = [...(spec.sources ? [SOURCE] : []), ...exactKey(dialect, spec)].map((column) => column.name);
  if (spec.mode !== "append") {
    index("current", key, { unique: true, whereNull: "_valid_to" });
    index("closed", key, { whereNotNull: "_valid_to" });
  } else if (spec.key.length > 0) {
    index("current", key, { unique: true });
  }
  // Only current versions, so that closing one does not write to this index as well.
  const current = spec.mode === "append" ? {} : { whereNull: "_valid_to" };
  if (!dialect.rowIdColumn) index("lineage", [LOAD_ID.name, LINE.name], current);
  return { table, columns, indexes, byLineage: true, spreadBy };
}

export function definitionIn(area: Area, dialect: Dialect, spec: EntitySpec): TableDefinition {
  return area === "imp" ? importDefinition(dialect, spec) : versionsDefinition(dialect, spec);
}

/** Short enough for any engine, and apart from every table's name, none of which starts with `_`. */
function indexName(table: TableName, role: string): string {
  const digest = createHash("sha256").update(table.name).digest("hex").slice(0, 8);
  return `_${[...table.name].slice(0, 11).join("")}_${digest}_${role}`;
}

export function dateValue(dialect: Dialect, date: IsoDate): Sql {
  return dialect.typed({ name: "date", type: "date" }, date);
}

import sql, { raw, type Sql } from "sql-template-tag";
import type { Dialect, Index, TableColumn, TableName } from "../db/database.js";
import { exactTwin } from "../db/exact-column.js";
import { quotedName } from "../db/identifiers.js";
import { isWideDecimal } from "../values/column-type.js";

export interface TableDefinition {
  table: TableName;
  columns: TableColumn[];
  indexes: Index[];
  /** Whether rows are found by their load and line. */
  byLineage?: boolean;
  /** The column by which a cluster spreads the rows. */
  spreadBy?: string;
}

/** The columns as the engine stores them: where decimals are doubles, a wide one has its exact text beside it. */
export function storedColumns(dialect: Dialect, columns: TableColumn[]): TableColumn[] {
  return columns.flatMap((column) =>
    dialect.decimalsAreDoubles && isWideDecimal(column) ? [column, exactTwin(column)] : [column],
  );
}

export function createTable(dialect: Dialect, definition: TableDefinition): Sql[] {
  const { table, indexes, byLineage, spreadBy } = definition;
  const columns = storedColumns(dialect, definition.columns).map(
    (column) => `${quotedName(column.name)} ${dialect.columnType(column)}`,
  );
  if (byLineage && dialect.rowIdColumn) columns.push(`${quotedName(dialect.rowIdColumn)} INTEGER PRIMARY KEY`);
  return [
    sql`create table ${dialect.table(table)} (\n  ${raw(columns.join(",\n  "))}\n)`,
    ...(spreadBy ? dialect.distribute(table, spreadBy) : []),
    ...indexes.map((index) => dialect.createIndex(index)),
  ];
}

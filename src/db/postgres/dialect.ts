import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Dialect, ServerConfig, TableColumn, TableName } from "../database.js";
import { identifier, quotedName } from "../identifiers.js";
import { createIndex } from "../index-sql.js";

const TYPES = {
  text: "text",
  integer: "bigint",
  decimal: "numeric",
  date: "date",
  timestamp: "timestamp",
  boolean: "boolean",
  binary: "bytea",
};

const collation = (column: TableColumn) => (column.type === "text" && column.indexed ? ' COLLATE "C"' : "");

/** Casts name no size, since a cast to `varchar(n)` cuts a longer text short and it would then match the wrong key. */
function cast(column: TableColumn, text: Sql): Sql {
  return sql`CAST(${text} AS ${raw(TYPES[column.type])})${raw(collation(column))}`;
}

/** For a place where no parameter may stand. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function postgresDialect({ schemas, distributed }: ServerConfig): Dialect {
  const nameOf = ({ area, name }: TableName) => `${quotedName(schemas[area])}.${quotedName(name)}`;
  const table = (name: TableName) => raw(nameOf(name));
  const loadIds = nameOf({ area: "ods", name: "gateway_load_ids" });
  function columnType(column: TableColumn): string {
    if (column.type === "decimal") return `numeric(${column.precision},${column.scale})`;
    if (column.type !== "text") return TYPES[column.type];
    // Citus fails a search for a key that is longer than its column, where it should find nothing.
    const sized = column.length && !(distributed && column.indexed);
    return (sized ? `varchar(${column.length})` : "text") + collation(column);
  }
  // IF NOT EXISTS would still ask for the right to create schemas, which an account that was given its own may lack.
  const createSchema = (name: string) =>
    raw(
      `DO ${literal(`BEGIN IF to_regnamespace(${literal(quotedName(name))}) IS NULL THEN CREATE SCHEMA ${quotedName(name)}; END IF; END`)}`,
    );

  return {
    table,
    columnType,
    typed: (column, text) => cast(column, sql`CAST(${text} AS text)`),
    // The planner takes this function to give 100 rows, so it joins through an index and never scans a large table.
    rows(columns, rows) {
      const cells = columns.map((column, i) => sql`${cast(column, raw(`r ->> ${i}`))} AS ${identifier(column.name)}`);
      return sql`(SELECT ${join(cells, ", ")} FROM jsonb_array_elements(CAST(${JSON.stringify(rows)} AS jsonb)) AS r)`;
    },
    decimalsAreDoubles: false,
    rowIdColumn: null,
    createAreas: [
      createSchema(schemas.imp),
      createSchema(schemas.ods),
      raw(`CREATE SEQUENCE IF NOT EXISTS ${loadIds}`),
    ],
    nextLoadId: raw(`SELECT nextval(${literal(loadIds)}) AS id`),
    createIndex: (index) => createIndex(index, table(index.table)),
    addColumn: (name, column) =>
      raw(`ALTER TABLE ${nameOf(name)} ADD COLUMN ${quotedName(column.name)} ${columnType(column)}`),
    widenColumn: (name, _from, to) => [
      raw(`ALTER TABLE ${nameOf(name)} ALTER COLUMN ${quotedName(to.name)} TYPE ${columnType(to)}`),
    ],
    dropIndex: (index) => sql`DROP INDEX IF EXISTS ${table({ area: index.table.area, name: index.name })}`,
    replaceView: (view, select) => [sql`CREATE OR REPLACE VIEW ${table(view)} AS ${select}`],
    keyLength: 200,
    distribute: (name, column) =>
      distributed ? [raw(`SELECT create_distributed_table(${literal(nameOf(name))}, ${literal(column)})`)] : [],
    truncate: (name) => sql`TRUNCATE ${table(name)}`,
    analyze: (name) => [sql`ANALYZE ${table(name)}`],
    limit: (rows) => raw(`LIMIT ${rows}`),
    updateFrom: (name, set, source, where) =>
      sql`UPDATE ${table(name)} AS t SET ${set} FROM ${source} AS s WHERE ${where}`,
  };
}

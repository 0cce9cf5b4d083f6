import sql, { join, raw, type Sql } from "sql-template-tag";
import { RequestError } from "tedious";
import type { Dialect, DbErrorKind, Index, ServerConfig, TableColumn, TableName } from "../database.js";
import { identifier, quotedName } from "../identifiers.js";
import { createIndex } from "../index-sql.js";
import { jsonRows } from "./json-rows.js";
import { SHORT_TEXT } from "./requests.js";

const ERROR_KINDS: Record<number, DbErrorKind> = {
  229: "rights",
  262: "rights",
  511: "too large",
  515: "constraint",
  547: "constraint",
  1205: "locked",
  1222: "locked",
  1701: "too large",
  1702: "too large",
  1919: "too large",
  1946: "too large",
  2601: "repeated key",
  2627: "repeated key",
};
/** RAISERROR and THROW give this number or a higher one. */
const FIRST_USER_ERROR = 50_000;
const TYPES = {
  integer: "bigint",
  float: "float",
  date: "date",
  time: "time(6)",
  timestamp: "datetime2(6)",
  boolean: "bit",
  binary: "varbinary(32)",
};

const literal = (text: string) => `N'${text.replaceAll("'", "''")}'`;

/** A length counts characters, and one may take two UTF-16 units. */
const fitsShortText = ({ type, length = Infinity }: TableColumn) => type !== "text" || 2 * length <= SHORT_TEXT;

/** How a value of any type travels. Never the column's own size, which would cut a longer text to match a wrong key. */
export const carrierLength = (column: TableColumn) => (fitsShortText(column) ? SHORT_TEXT : Infinity);
export const carrierType = (column: TableColumn) => `nvarchar(${fitsShortText(column) ? SHORT_TEXT : "max"})`;

function typeOf(column: TableColumn): string {
  if (column.type === "decimal") return `decimal(${column.precision},${column.scale})`;
  if (column.type === "text") return `nvarchar(${fitsShortText(column) ? 2 * column.length! : "max"})`;
  return column.type === "binary" && column.length ? "varbinary(max)" : TYPES[column.type];
}

/** The server reads the text, since the driver would pass a decimal through a double and a time through a `Date`. */
export function fromText(column: TableColumn, text: Sql): Sql {
  if (column.type === "binary") return sql`CONVERT(${raw(typeOf(column))}, ${text}, 2)`;
  return sql`CAST(${text} AS ${raw(column.type === "text" ? carrierType(column) : typeOf(column))})`;
}

/** A column's own right is an exception to the table's, so it comes after. */
function rightsOn(table: string): Sql {
  return sql`
    SELECT CASE state WHEN 'D' THEN 'DENY' WHEN 'R' THEN 'REVOKE' ELSE 'GRANT' END AS verb, permission_name AS privilege,
      COL_NAME(major_id, minor_id) AS column_name, CASE state WHEN 'W' THEN 1 END AS grantable,
      USER_NAME(grantee_principal_id) AS grantee
    FROM sys.database_permissions WHERE class = 1 AND major_id = OBJECT_ID(${table}) ORDER BY minor_id`;
}

export interface ServerTraits {
  /** Makes text compare byte for byte. Empty in a database whose own collation does. */
  keyCollation: string;
  /** It cannot alter a view, and keeps its grants and the names of its indexes in PostgreSQL's catalog. */
  isBabelfish: boolean;
}

export function mssqlDialect({ schemas }: ServerConfig, { keyCollation, isBabelfish }: ServerTraits): Dialect {
  const nameOf = ({ area, name }: TableName) => `${quotedName(schemas[area])}.${quotedName(name)}`;
  const table = (name: TableName) => raw(nameOf(name));
  const collation = (column: TableColumn) => (column.type === "text" && column.indexed ? keyCollation : "");
  const columnType = (column: TableColumn) => typeOf(column) + collation(column);
  const cast = (column: TableColumn, text: Sql) => sql`${fromText(column, text)}${raw(collation(column))}`;
  const loadIds = nameOf({ area: "ods", name: "gateway_load_ids" });
  const createSchema = (name: string) =>
    raw(`IF SCHEMA_ID(${literal(name)}) IS NULL EXEC(${literal(`CREATE SCHEMA ${quotedName(name)}`)})`);
  const dropIndex = (index: Index) => sql`DROP INDEX IF EXISTS ${identifier(index.name)} ON ${table(index.table)}`;

  return {
    schemas,
    hasBothAreas: true,
    takesParallelWriters: true,
    writesLockRowsScanned: true,
    table,
    columnType,
    typed: (column, text) => cast(column, sql`${text}`),
    // The planner takes OPENJSON to give 50 rows, so it joins through an index and never scans a large table.
    rows(columns, rows) {
      const { from, texts } = jsonRows(columns.length, rows);
      const cells = columns.map((column, i) => sql`${cast(column, texts[i]!)} AS ${identifier(column.name)}`);
      return sql`(SELECT ${join(cells, ", ")} FROM ${from})`;
    },
    decimalsAreDoubles: false,
    rowFormat: "record",
    stagesBulkInserts: true,
    rowIdColumn: null,
    createAreas: [
      createSchema(schemas.imp),
      createSchema(schemas.ods),
      raw(`IF OBJECT_ID(${literal(loadIds)}) IS NULL CREATE SEQUENCE ${loadIds} AS bigint START WITH 1 MINVALUE 1`),
    ],
    nextLoadId: raw(`SELECT NEXT VALUE FOR ${loadIds} AS id`),
    passLoadIds: (_taken, last) => [raw(`ALTER SEQUENCE ${loadIds} RESTART WITH ${last + 1}`)],
    createIndex: (index) => createIndex(index, table(index.table)),
    addColumn: (name, column) =>
      raw(`ALTER TABLE ${nameOf(name)} ADD ${quotedName(column.name)} ${columnType(column)}`),
    widenColumn: (name, _from, to) => [
      raw(`ALTER TABLE ${nameOf(name)} ALTER COLUMN ${quotedName(to.name)} ${columnType(to)}`),
    ],
    dropIndex,
    storeUncompressed: () => [],
    restoreIndex(index) {
      const create = createIndex(index, table(index.table));
      const id = `INDEXPROPERTY(OBJECT_ID(${literal(nameOf(index.table))}), ${literal(index.name)}, 'IndexID')`;
      return isBabelfish ? [dropIndex(index), create] : [sql`IF ${raw(id)} IS NULL ${create}`];
    },
    replaceView: (view, select) =>
      isBabelfish
        ? [sql`DROP VIEW ${table(view)}`, sql`CREATE VIEW ${table(view)} AS ${select}`]
        : [sql`ALTER VIEW ${table(view)} AS ${select}`],
    rightsOn: (name) => (isBabelfish ? [] : [rightsOn(nameOf(name))]),
    keyLength: 200,
    distribute: () => [],
    rebuildsIndexesUnseen: false,
    analyze: () => [],
    limit: (rows) => raw(`OFFSET 0 ROWS FETCH NEXT ${rows} ROWS ONLY`),
    updateFrom: (name, set, source, where) =>
      sql`UPDATE t SET ${set} FROM ${table(name)} AS t, ${source} AS s WHERE ${where}`,
    restrictionsOn: (name) => [
      sql`SELECT 'not owner' AS restriction WHERE HAS_PERMS_BY_NAME(${nameOf(name)}, 'OBJECT', 'ALTER') = 0
        UNION SELECT 'trigger' FROM sys.triggers WHERE parent_id = OBJECT_ID(${nameOf(name)})
        UNION SELECT 'trigger' FROM sys.foreign_keys WHERE referenced_object_id = OBJECT_ID(${nameOf(name)})`,
    ],
    writeDenials: (names) => [
      sql`SELECT 'read only' AS kind, DB_NAME() AS name
        WHERE CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS varchar(20)) = 'READ_ONLY'
        UNION ALL SELECT 'rights', t.name FROM (VALUES (${join(names.map(nameOf), "), (")})) AS t (name),
          (VALUES ('SELECT'), ('INSERT'), ('UPDATE'), ('DELETE')) AS p (privilege)
        WHERE OBJECT_ID(t.name) IS NOT NULL AND HAS_PERMS_BY_NAME(t.name, 'OBJECT', privilege) = 0`,
    ],
    errorKindOf(error) {
      if (!(error instanceof RequestError)) return null;
      return error.number! >= FIRST_USER_ERROR ? "trigger" : (ERROR_KINDS[error.number!] ?? null);
    },
    // sqlcmd starts with quoted names off, and SQL Server makes a view only in a batch of its own.
    script: (statements) =>
      ["SET QUOTED_IDENTIFIER, ANSI_NULLS ON", ...statements].map((statement) => `${statement};\nGO`).join("\n"),
  };
}

import sql, { join, raw, type Sql } from "sql-template-tag";
import { isWideDecimal } from "../../values/column-type.js";
import type { Access, DbErrorKind, Dialect, TableColumn, TableName } from "../database.js";
import { exactTwin } from "../exact-column.js";
import { identifier, quotedName } from "../identifiers.js";
import { createIndex } from "../index-sql.js";

export const ROW_ID_COLUMN = "_row";

/** Each connection has this function, since SQLite's own cast may miss the nearest double. */
export const TO_FLOAT = "gateway_float";

const ERROR_KINDS: Record<string, DbErrorKind> = {
  SQLITE_CONSTRAINT_UNIQUE: "repeated key",
  SQLITE_CONSTRAINT_TRIGGER: "trigger",
};

const STORAGE = {
  text: "TEXT",
  date: "TEXT",
  time: "TEXT",
  timestamp: "TEXT",
  integer: "INTEGER",
  boolean: "INTEGER",
  decimal: "REAL",
  // The same to SQLite. The name tells `query` that every digit is true.
  float: "DOUBLE",
  binary: "BLOB",
};

export const columnType = (column: TableColumn): string => STORAGE[column.type];

function convert(column: TableColumn, text: Sql): Sql {
  if (column.type === "boolean") return sql`(cast(${text} as text) in ('true', '1'))`;
  if (column.type === "float") return sql`${raw(TO_FLOAT)}(${text})`;
  if (column.type === "binary") return sql`unhex(${text})`;
  return sql`cast(${text} as ${raw(columnType(column))})`;
}

// SQLite copies every page that a statement changes to a scratch file first, if the statement could fail on its own.
// One that calls no function, and takes the whole transaction down with it (`or rollback`), is spared that.

function integerRows(columns: TableColumn[], rows: number[][]): Sql {
  const names = columns.map((column, i) => `column${i + 1} as ${quotedName(column.name)}`);
  return raw(`(select ${names.join(", ")} from (values (${rows.join("),(")})))`);
}

export function sqliteDialect(access: Access): Dialect {
  // A writer has opened its area's file itself. A reader has both attached.
  const table = ({ area, name }: TableName) =>
    access === "read" ? sql`${raw(area)}.${identifier(name)}` : identifier(name);
  const addColumn = (name: TableName, column: TableColumn) =>
    sql`alter table ${table(name)} add column ${identifier(column.name)} ${raw(columnType(column))}`;

  return {
    schemas: { imp: "imp", ods: "ods" },
    hasBothAreas: false,
    takesParallelWriters: false,
    writesLockRowsScanned: false,
    table,
    columnType,
    addColumn,
    typed: (column, text) => convert(column, sql`${text}`),
    rows(columns, rows) {
      if (
        rows.length > 0 &&
        columns.every(({ type }) => type === "integer") &&
        rows.every((row) => row.every(Number.isSafeInteger))
      ) {
        return integerRows(columns, rows as number[][]);
      }
      const cells = columns.map(
        (column, i) => sql`${convert(column, raw(`value ->> ${i}`))} as ${identifier(column.name)}`,
      );
      return sql`(select ${join(cells, ", ")} from jsonb_each(${JSON.stringify(rows)}))`;
    },
    decimalsAreDoubles: true,
    rowFormat: "record",
    stagesBulkInserts: false,
    rowIdColumn: ROW_ID_COLUMN,
    createAreas: [],
    nextLoadId: sql`select coalesce(max(id), 0) + 1 as id from gateway_loads`,
    passLoadIds: () => [],
    createIndex: (index) => createIndex(index, table(index.table)),
    dropIndex: (index) => sql`drop index if exists ${identifier(index.name)}`,
    storeUncompressed: () => [],
    restoreIndex: (index) => [createIndex(index, table(index.table), true)],
    // Only the `_exact` text knows of widths: it must stay canonical, since keys are matched on it.
    widenColumn(name, from, to) {
      if (!isWideDecimal(to)) return [];
      const twin = exactTwin(to);
      const added = to.scale! - from.scale!;
      const zeros = raw(`'${added > 0 && from.scale === 0 ? "." : ""}${"0".repeat(added)}'`);
      const before = isWideDecimal(from)
        ? identifier(twin.name)
        : sql`printf(${raw(`'%.${from.scale}f'`)}, ${identifier(from.name)})`;
      return [
        ...(isWideDecimal(from) ? [] : [addColumn(name, twin)]),
        sql`update ${table(name)} set ${identifier(twin.name)} = ${before} || ${zeros} where ${identifier(from.name)} is not null`,
      ];
    },
    replaceView: (view, select) => [sql`drop view ${table(view)}`, sql`create view ${table(view)} as ${select}`],
    rightsOn: () => [],
    keyLength: undefined,
    distribute: () => [],
    rebuildsIndexesUnseen: true,
    analyze: () => [],
    limit: (rows) => raw(`limit ${rows}`),
    updateFrom: (name, set, source, where) =>
      sql`update or rollback ${table(name)} as t set ${set} from ${source} as s where ${where}`,
    restrictionsOn: ({ area, name }) => [
      sql`select 'trigger' as restriction from ${table({ area, name: "sqlite_schema" })}
        where type = 'trigger' and tbl_name = ${name} collate nocase`,
    ],
    writeDenials: () => [],
    errorKindOf: (error) => ERROR_KINDS[(error as { code?: string } | null)?.code ?? ""] ?? null,
    script: (statements) => statements.map((statement) => `${statement};`).join("\n"),
  };
}

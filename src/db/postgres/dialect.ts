import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Dialect, ServerConfig, TableColumn, TableName } from "../database.js";
import { identifier, quotedName } from "../identifiers.js";
import { createIndex } from "../index-sql.js";
import { errorKindOf } from "./error-kinds.js";

const TYPES = {
  text: "text",
  integer: "bigint",
  decimal: "numeric",
  float: "double precision",
  date: "date",
  time: "time",
  timestamp: "timestamp",
  boolean: "boolean",
  binary: "bytea",
};

const collation = (column: TableColumn) => (column.type === "text" && column.indexed ? ' COLLATE "C"' : "");

/** Casts name no size, since a cast to `varchar(n)` cuts a longer text short and it would then match the wrong key. */
function cast(column: TableColumn, text: Sql): Sql {
  if (column.type === "binary") return sql`decode(${text}, 'hex')`;
  return sql`CAST(${text} AS ${raw(TYPES[column.type])})${raw(collation(column))}`;
}

/** For a place where no parameter may stand. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/**
 * Default privileges are taken back first, since a DBA may have revoked them on this one. Where row security or a view's
 * options limit the rights, none are given again: the new one would show every row.
 */
function rightsOn(table: string): Sql {
  return sql`
    SELECT DISTINCT r.verb, r.privilege, r.column_name, nullif(r.is_grantable, false) AS grantable,
      CASE r.grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(r.grantee) END AS grantee
    FROM pg_class c, LATERAL (
      SELECT 'REVOKE', 'ALL', NULL, e.grantee, false FROM pg_default_acl d, aclexplode(d.defaclacl) e
      WHERE d.defaclobjtype = 'r' AND d.defaclnamespace IN (0, c.relnamespace) AND e.grantee <> d.defaclrole
      UNION ALL
      SELECT 'GRANT', e.privilege_type, a.attname, e.grantee, e.is_grantable
      FROM (SELECT attname::text, attacl FROM pg_attribute WHERE attrelid = c.oid UNION ALL SELECT NULL, c.relacl) a,
        aclexplode(a.attacl) e
      WHERE NOT c.relrowsecurity AND (c.relkind <> 'v' OR c.reloptions IS NULL)
    ) r (verb, privilege, column_name, grantee, is_grantable)
    WHERE c.oid = to_regclass(${table}) AND r.grantee <> c.relowner
    ORDER BY 1 DESC, 5, 2, 3`;
}

export function postgresDialect({ schemas, distributed }: ServerConfig): Dialect {
  const nameOf = ({ area, name }: TableName) => `${quotedName(schemas[area])}.${quotedName(name)}`;
  const table = (name: TableName) => raw(nameOf(name));
  const loadIds = nameOf({ area: "ods", name: "gateway_load_ids" });
  function columnType(column: TableColumn): string {
    // Citus cannot widen the column that it distributes by, and fails a search for a key that is longer than its column.
    const sized = !(distributed && column.indexed);
    if (sized && column.type === "decimal") return `numeric(${column.precision},${column.scale})`;
    const type = sized && column.type === "text" && column.length ? `varchar(${column.length})` : TYPES[column.type];
    return type + collation(column);
  }
  // IF NOT EXISTS would still ask for the right to create schemas, which an account that was given its own may lack.
  const createSchema = (name: string) =>
    raw(
      `DO ${literal(`BEGIN IF to_regnamespace(${literal(quotedName(name))}) IS NULL THEN CREATE SCHEMA ${quotedName(name)}; END IF; END`)}`,
    );

  return {
    schemas,
    hasBothAreas: true,
    takesParallelWriters: true,
    writesLockRowsScanned: false,
    table,
    columnType,
    typed: (column, text) => cast(column, sql`CAST(${text} AS text)`),
    // The planner takes this function to give 100 rows, so it joins through an index and never scans a large table.
    rows(columns, rows) {
      const cells = columns.map(
        (column, i) => sql`${cast(column, raw(`r.cells ->> ${i}`))} AS ${identifier(column.name)}`,
      );
      return sql`(SELECT ${join(cells, ", ")} FROM jsonb_array_elements(CAST(${JSON.stringify(rows)} AS jsonb)) AS r (cells))`;
    },
    decimalsAreDoubles: false,
    rowFormat: "copy",
    stagesBulkInserts: false,
    rowIdColumn: null,
    createAreas: [
      createSchema(schemas.imp),
      createSchema(schemas.ods),
      raw(`CREATE SEQUENCE IF NOT EXISTS ${loadIds}`),
    ],
    nextLoadId: raw(`SELECT nextval(${literal(loadIds)}) AS id`),
    // `setval` would need a right that loads do not.
    passLoadIds: (taken, last) => [
      raw(`SELECT max(nextval(${literal(loadIds)})) FROM generate_series(${taken + 1}, ${last})`),
    ],
    createIndex: (index) => createIndex(index, table(index.table)),
    addColumn: (name, column) =>
      raw(`ALTER TABLE ${nameOf(name)} ADD COLUMN ${quotedName(column.name)} ${columnType(column)}`),
    widenColumn: (name, from, to) =>
      columnType(from) === columnType(to)
        ? []
        : [raw(`ALTER TABLE ${nameOf(name)} ALTER COLUMN ${quotedName(to.name)} TYPE ${columnType(to)}`)],
    dropIndex: (index) => sql`DROP INDEX IF EXISTS ${table({ area: index.table.area, name: index.name })}`,
    storeUncompressed: (name, column) => [
      sql`ALTER TABLE ${table(name)} ALTER COLUMN ${identifier(column)} SET STORAGE EXTERNAL`,
    ],
    restoreIndex: (index) => [createIndex(index, table(index.table), true)],
    replaceView: (view, select) => [sql`CREATE OR REPLACE VIEW ${table(view)} AS ${select}`],
    rightsOn: (name) => [rightsOn(nameOf(name))],
    keyLength: 200,
    distribute: (name, column) =>
      distributed ? [raw(`SELECT create_distributed_table(${literal(nameOf(name))}, ${literal(column)})`)] : [],
    rebuildsIndexesUnseen: false,
    // A small sample is enough for the planner to know the table's size. Autovacuum takes a full one later.
    analyze: (name) => [sql`SET LOCAL default_statistics_target = 10`, sql`ANALYZE ${table(name)}`],
    limit: (rows) => raw(`LIMIT ${rows}`),
    updateFrom: (name, set, source, where) =>
      sql`UPDATE ${table(name)} AS t SET ${set} FROM ${source} AS s WHERE ${where}`,
    // Citus has internal triggers of its own, which belong to no constraint.
    restrictionsOn: (name) => [
      sql`SELECT 'not owner' AS restriction FROM pg_class WHERE oid = to_regclass(${nameOf(name)}) AND NOT pg_has_role(relowner, 'USAGE')
        UNION SELECT 'trigger' FROM pg_trigger
        WHERE tgrelid = to_regclass(${nameOf(name)}) AND (NOT tgisinternal OR tgconstraint <> 0)`,
    ],
    // A reader's own session is read-only, so it asks what the session began as.
    writeDenials: (names) => [
      sql`SELECT 'read only' AS kind, CAST(current_database() AS text) AS name FROM pg_settings
        WHERE name = 'default_transaction_read_only' AND (reset_val = 'on' OR pg_is_in_recovery())
        UNION ALL SELECT 'rights', name
        FROM unnest(ARRAY[${join(names.map(nameOf))}]) AS name, unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege
        WHERE NOT has_table_privilege(to_regclass(name), privilege)
        UNION ALL SELECT 'row security', name FROM unnest(ARRAY[${join(names.map(nameOf))}]) AS name
        WHERE row_security_active(to_regclass(name))
        UNION ALL SELECT 'rights', ${loadIds} WHERE NOT has_sequence_privilege(to_regclass(${loadIds}), 'USAGE, UPDATE')`,
    ],
    errorKindOf,
    script: (statements) => statements.map((statement) => `${statement};`).join("\n"),
  };
}

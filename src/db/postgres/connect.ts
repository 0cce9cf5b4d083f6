import { createHash } from "node:crypto";
import pg from "pg";
import sql, { raw, type Sql } from "sql-template-tag";
import { createMutex } from "../../system/mutex.js";
import { LoginRefused, UsageError } from "../../values/errors.js";
import type { Access, Database, ServerConfig } from "../database.js";
import { identifier } from "../identifiers.js";
import { CONNECT_TIMEOUT_MS, connectionFailure, serverAddress } from "../server-address.js";
import { copyIn, copyOut } from "./copy.js";
import { postgresDialect } from "./dialect.js";
import { lockTables } from "./lock-tables.js";
import { exactTypes, fetchBatches, oneStatement } from "./results.js";

const PAST_A_LIMIT = "54000";

/** Only PostgreSQL's own passwords fail with 28P01. LDAP and PAM, which lock accounts, and poolers use general codes. */
const isRefusal = ({ code, routine, message }: pg.DatabaseError) =>
  code === "28P01" || routine === "auth_failed" || /authentication failed/i.test(message);

// Whatever the server's defaults: one spelling of values, and a commit that is on disk when it is answered.
// The server's keep-alive frees the locks of a gateway whose machine has gone.
const SESSION = `
  SET client_encoding = 'UTF8'; SET standard_conforming_strings = on; SET DateStyle = 'ISO'; SET TimeZone = 'UTC';
  SET bytea_output = 'hex'; SET extra_float_digits = 3; SET cursor_tuple_fraction = 1; SET tcp_keepalives_idle = 60;
  SET quote_all_identifiers = off;
  SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off';
  SELECT set_config(name, '256MB', false) FROM pg_settings WHERE name = 'maintenance_work_mem' AND setting::int < 262144;
  SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'jit';`;
const READER = "SET default_transaction_read_only = on";
// One connection to each worker. With more, Citus refuses to change a view in a transaction that has touched a table.
const CLUSTER_WRITER = "SET citus.multi_shard_modify_mode = 'sequential'";

async function openClient(config: ServerConfig, access: Access): Promise<pg.Client> {
  const address = serverAddress(config, ["application_name"]);
  const { host, port, database, user, password, tls, options } = address;
  const client = new pg.Client({
    host,
    port: port ?? 5432,
    database,
    user,
    password,
    ssl: tls && { rejectUnauthorized: tls.verify, ca: tls.ca },
    application_name: options.application_name ?? "gateway",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
    types: exactTypes,
  });
  // A lost connection fails the call in hand, or the next one.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query(SESSION + (access === "read" ? READER : config.distributed ? CLUSTER_WRITER : ""));
    return client;
  } catch (error) {
    void client.end();
    const refused = error instanceof pg.DatabaseError && isRefusal(error);
    throw new (refused ? LoginRefused : Error)(connectionFailure("PostgreSQL", address, error));
  }
}

/** Waiting does not mend a row or key that is too large, and the server's words do not say what does. */
function explainLimit(error: unknown): never {
  if (!(error instanceof pg.DatabaseError) || error.code !== PAST_A_LIMIT) throw error;
  throw new UsageError(
    `PostgreSQL cannot hold this much: ${error.message}. A key may take about 2,700 bytes, so give the key's columns ` +
      "a `length` that keeps it below that. A row may take about 8,000, long texts aside, so leave columns out with " +
      "`extraColumns: ignore`.",
  );
}

export async function connectPostgres(config: ServerConfig, access: Access): Promise<Database> {
  const client = await openClient(config, access);
  const dialect = postgresDialect(config);
  const mutex = createMutex();
  const reading = access === "read";
  // A writer must see what was committed while it waited for a lock. A reader wants one moment's rows throughout.
  const beginning = `BEGIN ISOLATION LEVEL ${reading ? "REPEATABLE READ READ ONLY" : "READ COMMITTED"}`;
  let inTransaction = false;

  async function rollback(): Promise<void> {
    inTransaction = false;
    await client.query("ROLLBACK").catch(() => {});
  }

  async function commit(): Promise<void> {
    inTransaction = false;
    const { command } = await client.query("COMMIT");
    if (command !== "COMMIT") throw new Error("The transaction was rolled back, as one of its statements had failed.");
  }

  /** A reader's statement runs alone in a read-only transaction that is rolled back, settings and all. */
  function run({ text, values }: Sql): Promise<pg.QueryResult | pg.QueryResult[]> {
    return mutex.run(async () => {
      if (!reading) return client.query(text, values);
      if (inTransaction) return client.query(oneStatement(text, values));
      await client.query(beginning);
      return client.query(oneStatement(text, values)).finally(rollback);
    });
  }

  async function* stream(statement: Sql) {
    if (inTransaction) return yield* fetchBatches(client, statement);
    await client.query(beginning);
    let committed = false;
    try {
      yield* fetchBatches(client, statement);
      if (!reading) await commit().then(() => (committed = true));
    } finally {
      if (!committed) await rollback();
    }
  }

  const lastResult = async (statement: Sql) => [await run(statement)].flat().at(-1)!;
  const query = async <Row>(statement: Sql) => (await lastResult(statement)).rows as Row[];

  return {
    dialect,
    query,
    execute: async (statement) => (await lastResult(statement).catch(explainLimit)).rowCount ?? 0,
    stream: (statement) => mutex.stream(() => stream(statement)),
    readBinaries: (column, from, take) =>
      mutex.run(() => copyOut(client, sql`SELECT ${identifier(column)} FROM ${from}`, take)),
    bulkInsert: (insert) => copyIn(client, mutex, dialect.table(insert.table).text, insert).catch(explainLimit),
    async columnsOf({ area, name }) {
      const columns = await query<{ name: string; type: string }>(columnsQuery(config.schemas[area], name));
      return columns.length > 0 ? columns : null;
    },
    begin: () =>
      mutex.run(async () => {
        await client.query(beginning);
        inTransaction = true;
      }),
    async lock(name, mode) {
      const key = String(createHash("sha256").update(`${config.schemas.ods}.${name}`).digest().readBigInt64BE());
      const take = `pg_advisory${inTransaction ? "_xact" : ""}_lock${mode === "shared" ? "_shared" : ""}`;
      await run(sql`SELECT ${raw(take)}(${key})`);
    },
    lockToAlter: (tables) =>
      mutex.run(() =>
        lockTables(
          client,
          tables.map((table) => dialect.table(table).text),
        ),
      ),
    commit: () => mutex.run(commit),
    // With nothing to undo, the server would log a warning.
    rollback: () => mutex.run(async () => (inTransaction ? rollback() : undefined)),
    close: () => client.end(),
  };
}

function columnsQuery(schema: string, table: string): Sql {
  return sql`
    SELECT a.attname AS name,
      replace(replace(format_type(a.atttypid, a.atttypmod), 'character varying', 'varchar'), ' without time zone', '')
        || coalesce(' COLLATE "' || nullif(o.collname, 'default') || '"', '') AS type
    FROM pg_attribute a
      JOIN pg_class c ON c.oid = a.attrelid
      JOIN pg_namespace n ON n.oid = c.relnamespace
      LEFT JOIN pg_collation o ON o.oid = a.attcollation
    WHERE n.nspname = ${schema} AND c.relname = ${table} AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attnum`;
}

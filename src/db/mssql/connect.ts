import { createHash } from "node:crypto";
import sql, { raw, type Sql } from "sql-template-tag";
import { RequestError, type Connection } from "tedious";
import { createMutex } from "../../system/mutex.js";
import {
  ALTER_WAIT_MS,
  type Access,
  type Cell,
  type Database,
  type ResultBatch,
  type ServerConfig,
} from "../database.js";
import { identifier } from "../identifiers.js";
import { bulkInsert } from "./bulk-insert.js";
import { mssqlDialect, type ServerTraits } from "./dialect.js";
import { KEY_COLLATION } from "./json-rows.js";
import { execute, readBatches } from "./requests.js";
import { openSession } from "./session.js";
import { assertOnlyReads } from "./statement-text.js";

const DEADLOCK_VICTIM = 1205;
const BEGIN = raw("BEGIN TRANSACTION");
const COMMIT = raw("COMMIT TRANSACTION");
const ROLLBACK = raw("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION");
const DATABASE_SETTINGS = raw(`
  SET NOCOUNT OFF;
  SELECT collation_name, snapshot_isolation_state, CAST(SERVERPROPERTY('Babelfish') AS int) AS babelfish
  FROM sys.databases WHERE name = DB_NAME()`);

async function rowsOf<Row = Record<string, Cell>>(batches: AsyncIterable<ResultBatch>): Promise<Row[]> {
  const all: Row[] = [];
  for await (const { columns, rows } of batches) {
    for (const row of rows) all.push(Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])) as Row);
  }
  return all;
}

const isKeyCollation = (name: Cell | undefined) => /_bin2$/i.test(name ?? "");

async function prepareSession(connection: Connection, access: Access): Promise<ServerTraits> {
  const [settings] = await rowsOf(readBatches(connection, DATABASE_SETTINGS));
  if (access === "read" && settings?.snapshot_isolation_state === "1") {
    await execute(connection, raw("SET TRANSACTION ISOLATION LEVEL SNAPSHOT"));
  }
  return {
    keyCollation: isKeyCollation(settings?.collation_name) ? "" : ` COLLATE ${KEY_COLLATION}`,
    isBabelfish: !!settings?.babelfish,
  };
}

export async function connectMssql(config: ServerConfig, access: Access): Promise<Database> {
  const { connection, close } = await openSession(config);
  const traits = await prepareSession(connection, access).catch(async (error) => {
    await close();
    throw error;
  });
  const dialect = mssqlDialect(config, traits);
  const mutex = createMutex();
  const reading = access === "read";
  let transaction: "none" | "open" | "failed" = "none";
  let limitsWaits = false;

  // The server ends a transaction by itself on an error or a deadlock, and would commit each later statement alone.
  function assertUsable(): void {
    if (connection.closed) throw new Error("The connection to SQL Server was lost.");
    if (transaction === "failed")
      throw new Error("The transaction was rolled back, as one of its statements had failed.");
  }
  function fail(error: unknown): never {
    if (transaction === "open") transaction = "failed";
    throw error;
  }
  const run = <T>(work: () => Promise<T>) =>
    mutex.run(() => {
      assertUsable();
      return work().catch(fail);
    });

  async function rollback(): Promise<void> {
    transaction = "none";
    await execute(connection, ROLLBACK).catch(() => {});
    await endWaitLimit();
  }

  /** The limit belongs to the session, and would outlast its transaction. */
  async function endWaitLimit(): Promise<void> {
    if (limitsWaits) await execute(connection, raw("SET LOCK_TIMEOUT -1")).catch(() => {});
    limitsWaits = false;
  }

  /** A reader's statement is checked, and then still runs in a transaction that is rolled back. */
  const stream = (statement: Sql) =>
    mutex.stream(async function* () {
      assertUsable();
      if (reading) assertOnlyReads(statement.strings.join("@p"));
      const wrapped = reading && transaction === "none";
      if (wrapped) await execute(connection, BEGIN);
      try {
        yield* readBatches(connection, statement);
      } catch (error) {
        fail(error);
      } finally {
        if (wrapped) await rollback();
      }
    });

  return {
    dialect,
    stream,
    query: (statement) => rowsOf(stream(statement)),
    execute: async (statement) =>
      reading ? (await rowsOf(stream(statement))).length : run(() => execute(connection, statement)),
    async readBinaries(column, from, take) {
      const select = sql`SELECT ${identifier(column)} FROM ${from}`;
      await run(() => execute(connection, select, (value) => take(value as Buffer)));
    },
    async bulkInsert(insert) {
      if (reading) throw new Error("This connection only reads.");
      return bulkInsert(connection, run, dialect.table(insert.table), insert).catch(fail);
    },
    async columnsOf({ area, name }) {
      const columns = await rowsOf<CatalogColumn>(stream(columnsQuery(config.schemas[area], name)));
      return columns.length > 0
        ? columns.map((column) => ({ name: column.name, type: spelt(column, traits.keyCollation) }))
        : null;
    },
    begin: () =>
      run(async () => {
        await execute(connection, BEGIN);
        transaction = "open";
      }),
    lock: (name, mode) =>
      run(() =>
        lock(connection, `${config.schemas.ods}.${name}`, mode, transaction === "none" ? "Session" : "Transaction"),
      ),
    lockToAlter: () =>
      run(async () => {
        limitsWaits = true;
        await execute(connection, raw(`SET LOCK_TIMEOUT ${ALTER_WAIT_MS}`));
      }),
    commit: () =>
      run(async () => {
        await execute(connection, reading ? ROLLBACK : COMMIT);
        transaction = "none";
        await endWaitLimit();
      }),
    rollback: () => mutex.run(rollback),
    close,
  };
}

async function lock(
  connection: Connection,
  name: string,
  mode: "shared" | "exclusive",
  owner: "Session" | "Transaction",
) {
  const resource = `gateway ${createHash("sha256").update(name).digest("hex").slice(0, 16)}`;
  const statement = sql`
    DECLARE @result int;
    EXEC @result = sp_getapplock @Resource = ${resource}, @LockMode = ${mode === "shared" ? "Shared" : "Exclusive"},
      @LockOwner = ${owner}, @LockTimeout = -1;
    SELECT @result AS result`;
  const result = Number((await rowsOf(readBatches(connection, statement)))[0]?.result);
  if (result >= 0) return;
  const isVictim = result === -3;
  const error = new RequestError(
    `SQL Server refused the lock ${name}${isVictim ? " to end a deadlock" : ` (${result})`}.`,
  );
  throw Object.assign(error, isVictim && { number: DEADLOCK_VICTIM });
}

type CatalogColumn = Record<"name" | "type" | "characters" | "digits" | "scale" | "fraction", string> & {
  collated: Cell;
};

function columnsQuery(schema: string, table: string): Sql {
  return sql`
    SELECT COLUMN_NAME AS name, DATA_TYPE AS type, CHARACTER_MAXIMUM_LENGTH AS characters, NUMERIC_PRECISION AS digits,
      NUMERIC_SCALE AS scale, DATETIME_PRECISION AS fraction, COLLATION_NAME AS collated
    FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = ${schema} AND TABLE_NAME = ${table} ORDER BY ORDINAL_POSITION`;
}

function spelt({ type, characters, digits, scale, fraction, collated }: CatalogColumn, keyCollation: string): string {
  if (type === "decimal" || type === "numeric") return `decimal(${digits},${scale})`;
  if (type === "datetime2" || type === "time") return `${type}(${fraction})`;
  if (!/char$|binary$/.test(type)) return type;
  return `${type}(${characters === "-1" ? "max" : characters})${isKeyCollation(collated) ? keyCollation : ""}`;
}

// Oracle, through the optional oracledb package in thin mode.
import type * as OracleDb from "oracledb";
import type { Sql } from "sql-template-tag";
import type { ResultBatch } from "../../db/database.js";
import { CONNECT_TIMEOUT_MS, connectionFailure, serverAddress, type ServerAddress } from "../../db/server-address.js";
import { LoginRefused, UsageError } from "../../values/errors.js";
import { StepFailure } from "../step-failure.js";
import { cellReader, readDatesAsText } from "./oracle-values.js";
import { OUT_CURSOR } from "./statements.js";
import type { Session } from "./session.js";

type Cursor = OracleDb.ResultSet<unknown[]>;

/** A wrong password, a locked account, an expired password. */
const LOGIN_ERRORS = [1017, 28000, 28001];
const BATCH_ROWS = 1000;

async function loadDriver() {
  const driver = await import("oracledb").catch(() => {
    throw new UsageError("Oracle needs the optional package oracledb. Install it with: npm install oracledb");
  });
  readDatesAsText();
  return driver.default;
}

function connectOptions({ host, port, database, user, password, tls, options }: ServerAddress) {
  // Few listeners have TLS, and Oracle never sends the password itself, so TLS is used only where the URL asks.
  const secure = tls && (options.tls !== undefined || tls.ca !== undefined) ? tls : null;
  const server = `${host.includes(":") ? `[${host}]` : host}:${port ?? (secure ? 2484 : 1521)}`;
  return {
    user,
    password,
    connectString: `${secure ? "tcps" : "tcp"}://${server}/${database ?? ""}`,
    connectTimeout: CONNECT_TIMEOUT_MS / 1000,
    ...(secure && { sslServerDNMatch: secure.verify, walletContent: secure.ca }),
  };
}

export async function connectOracle(account: { url: string; user?: string; password?: string }): Promise<Session> {
  const driver = await loadDriver();
  const address = serverAddress({ engine: "oracle", ...account });
  const connection = await driver.getConnection(connectOptions(address)).catch((error: OracleDb.DBError) => {
    const refused = LOGIN_ERRORS.includes(error.errorNum ?? 0);
    throw new (refused ? LoginRefused : Error)(connectionFailure("Oracle", address, error));
  });

  // A break that finds nothing to stop fails the next call, which would be the one that signs off.
  let calls = 0;
  const counted = <T>(call: Promise<T>) => (calls++, call.finally(() => calls--));

  function run({ strings, values }: Sql, options: OracleDb.ExecuteOptions = {}) {
    const text = strings.reduce((sofar, part, index) => `${sofar}:p${index}${part}`);
    const bindOf = (value: unknown) => (value === OUT_CURSOR ? { type: driver.CURSOR, dir: driver.BIND_OUT } : value);
    const binds = Object.fromEntries(values.map((value, index) => [`p${index + 1}`, bindOf(value)]));
    return counted(connection.execute<unknown[]>(text, binds as OracleDb.BindParameters, options));
  }

  /** Numbers come as their digits, and large objects as their contents. */
  function fetchTypeHandler({ dbType }: OracleDb.Metadata<unknown>) {
    if (dbType === driver.DB_TYPE_BLOB) return { type: driver.BUFFER };
    const asText = [driver.DB_TYPE_NUMBER, driver.DB_TYPE_CLOB, driver.DB_TYPE_NCLOB].some((type) => type === dbType);
    return asText ? { type: driver.STRING } : undefined;
  }

  async function* stream(statement: Sql): AsyncIterable<ResultBatch> {
    const result = await run(statement, { resultSet: true, fetchArraySize: BATCH_ROWS, fetchTypeHandler });
    const cursors = [result.resultSet ?? [], Object.values(result.outBinds ?? {}), result.implicitResults ?? []].flat();
    if (cursors.length !== 1) {
      throw new StepFailure(
        `One set of rows is needed, and ${cursors.length} came. Name an OUT cursor in params as cursor.`,
      );
    }
    const cursor = cursors[0] as Cursor;
    try {
      const readers = cursor.metaData.map(cellReader);
      const columns = readers.map(({ name, type }) => ({ name, type }));
      for (let rows; !rows || rows.length > 0;) {
        rows = await counted(cursor.getRows(BATCH_ROWS));
        yield { columns, rows: rows.map((row) => row.map((value, index) => readers[index]!.read(value))) };
      }
    } finally {
      await cursor.close().catch(() => {});
    }
  }

  return {
    stream,
    execute: async (statement) => (await run(statement)).rowsAffected ?? 0,
    // Oracle starts a transaction with the first statement.
    begin: async () => {},
    commit: () => connection.commit(),
    async close() {
      if (calls > 0) await connection.break();
      await connection.close();
    },
  };
}

// Oracle, through the optional oracledb package in thin mode.
import type * as OracleDb from "oracledb";
import type { Sql } from "sql-template-tag";
import type { ResultBatch } from "../../db/database.js";
import { CONNECT_TIMEOUT_MS, connectionFailure, serverAddress, type ServerAddress } from "../../db/server-address.js";
import { oracleDdlVerb } from "../../spec/jobs/sql-text.js";
import { LoginRefused, UsageError } from "../../values/errors.js";
import { StepFailure } from "../step-failure.js";
import { cellReader, readDatesAsText } from "./oracle-values.js";
import { OUT_CURSOR, type Session } from "./statements.js";

type Cursor = OracleDb.ResultSet<unknown[]>;

/** A wrong password, a locked account, an expired password. */
const LOGIN_ERRORS = [1017, 28000, 28001];
const BATCH_ROWS = 1000;
const MADE_WITH_ERRORS = "NJS-700";

async function loadDriver() {
  const driver = await import("oracledb").catch(() => {
    throw new UsageError("Oracle needs the optional package oracledb. Install it with: npm install oracledb");
  });
  readDatesAsText();
  return driver.default;
}

async function signIn(
  driver: Pick<typeof OracleDb, "getConnection">,
  { host, port, database, user, password, tls, options }: ServerAddress,
) {
  // Few listeners have TLS, and Oracle never sends the password itself, so TLS is used only where the URL asks. Every
  // parameter that it may have is about TLS.
  const secure = tls && Object.keys(options).length > 0 ? tls : null;
  const server = `${host.includes(":") ? `[${host}]` : host}:${port ?? (secure ? 2484 : 1521)}`;
  const login = {
    user,
    password,
    connectString: `${secure ? "tcps" : "tcp"}://${server}/${database ?? ""}`,
    connectTimeout: CONNECT_TIMEOUT_MS / 1000,
  };
  if (!secure) return driver.getConnection(login);

  // A file with a private key is a wallet, with which the client proves itself too.
  const [wallet, authority] = secure.ca?.includes("PRIVATE KEY-----") ? [secure.ca, undefined] : [undefined, secure.ca];
  const { withTrust } = await import("./oracle-tls.js");
  return withTrust({ verify: secure.verify, authority }, () =>
    driver.getConnection({ ...login, sslServerDNMatch: secure.verify, walletContent: wallet }),
  );
}

export async function connectOracle(account: { url: string; user?: string; password?: string }): Promise<Session> {
  const driver = await loadDriver();
  const address = serverAddress({ engine: "oracle", ...account });
  const connection = await signIn(driver, address).catch((error: OracleDb.DBError) => {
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

  async function execute(statement: Sql): Promise<number> {
    const verb = oracleDdlVerb(statement.sql);
    // Were a later statement to fail, the retry would make the committed changes a second time.
    if (verb && connection.transactionInProgress) {
      throw new StepFailure(
        `Oracle commits at ${verb}, so the changes before it could not be undone if the step failed. They were ` +
          `rolled back. Move the ${verb} above them, or start a new step with it.`,
      );
    }
    const { rowsAffected = 0, warning } = await run(statement);
    // Oracle stores a procedure, trigger or view that does not compile, and calls that a success.
    if (warning?.code === MADE_WITH_ERRORS) {
      throw new StepFailure("Oracle stored an object that does not compile. See why with: select * from all_errors", {
        cause: new Error(`It was made by: ${statement.sql.slice(0, 200)}`),
      });
    }
    return rowsAffected;
  }

  return {
    stream,
    execute,
    // Oracle starts a transaction with the first statement.
    begin: async () => {},
    commit: () => connection.commit(),
    async close() {
      if (calls > 0) await connection.break();
      await connection.close();
    },
  };
}

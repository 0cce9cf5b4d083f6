// A job's connection to a database, lent for one transaction.
import { resolve } from "node:path";
import { unescape } from "node:querystring";
import sql from "sql-template-tag";
import { hideSecret, safeMessage } from "../../creds/redact.js";
import { CredentialRefused, withCredential, type Credential } from "../../creds/store.js";
import { connect } from "../../db/connect.js";
import { zoneOf } from "../../home/clock.js";
import type { Home } from "../../home/home.js";
import { connectToRead, connectToTarget } from "../../intake/home-target.js";
import type { Connection } from "../../spec/jobs/job-spec.js";
import { StepFailure } from "../step-failure.js";
import { withGuardedTransaction } from "./sql-server.js";
import { openSqliteSource, openSqliteTarget } from "./sqlite.js";
import type { Session } from "./statements.js";

export interface Use {
  /** An extract sees one moment's rows, so that its control totals are of the same ones. */
  purpose: "rows" | "changes";
  /** For a question that reads only its first row, and must change nothing. */
  rollsBack?: boolean;
  timeLimit: number;
}

/** Why a database cannot be reached says nothing of its data. */
export function unreachable(error: unknown): never {
  throw error instanceof CredentialRefused ? error : new StepFailure(safeMessage(error));
}

/** Commits once `work` has returned. */
export async function withSession<T>(
  home: Home,
  connection: Connection,
  use: Use,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const opened = await open(home, connection, use.purpose).catch(unreachable);
  const session = connection.engine === "mssql" ? withGuardedTransaction(opened) : opened;
  // Closing a connection that is already lost may fail, and says nothing new.
  const close = () => session.close().catch(() => {});
  let expired = false;
  const timer = setTimeout(() => {
    expired = true;
    void close();
  }, use.timeLimit);
  try {
    await session.begin();
    if (connection.engine === "postgres") await preparePostgres(home, session, use);
    const result = await work(session);
    if (!use.rollsBack) await session.commit();
    return result;
  } catch (error) {
    throw expired ? new StepFailure(`${connection.name} took longer than the step's timeLimit.`) : error;
  } finally {
    clearTimeout(timer);
    await close();
  }
}

/** A `timestamptz` is compared with `:until` at the home's midnight: at UTC's, a window could end in the future. */
async function preparePostgres(home: Home, session: Session, { purpose }: Use): Promise<void> {
  if (purpose === "rows") await session.execute(sql`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ`);
  const zone = zoneOf(home);
  await session.execute(sql`SELECT set_config('TimeZone', ${zone}, true)`);
}

/** Signs in, and does nothing. With `again`, a refused credential is tried once more. */
export async function checkConnection(home: Home, connection: Connection, again: boolean): Promise<void> {
  await (await open(home, connection, "rows", again)).close();
}

async function open(home: Home, connection: Connection, purpose: Use["purpose"], again = false): Promise<Session> {
  const { engine, url, creds } = connection;
  if (url === null) {
    if (engine !== "sqlite") return connectToTarget(home, "ods");
    return purpose === "rows" ? connectToRead(home) : openSqliteTarget(home);
  }
  if (engine === "sqlite") return openSqliteSource(resolve(home.dir, url.replace(/^sqlite:(\/\/)?/, "")), purpose);
  if (creds === undefined) return signIn(connection, null);
  return withCredential(home, creds, (login) => signIn(connection, login), { again });
}

/** With write access, since a procedure may fill a temporary table or note that it was called. */
async function signIn(connection: Connection, login: Credential | null): Promise<Session> {
  const [engine, url] = [connection.engine, connection.url!];
  if (URL.canParse(url)) hideSecret(unescape(new URL(url).password));
  const account = { url, user: login?.user || undefined, password: login?.secret };
  if (engine === "oracle") return (await import("./oracle.js")).connectOracle(account);
  const schemas = { imp: "imp", ods: "ods" };
  return connect({ engine: engine === "mssql" ? engine : "postgres", ...account, schemas, distributed: false }, "ods");
}

// data/control.db holds what must work while the target is busy or down. Its transactions are short and never await.
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import type { Home } from "../home/home.js";
import { makeFilePrivate } from "../system/permissions.js";
import { UsageError } from "../values/errors.js";
import { MIGRATIONS } from "./migrations.js";

const BUSY_MS = 30_000;

const connections = new Map<string, { db: Sqlite.Database; statements: Map<string, Sqlite.Statement> }>();

/** This process's one connection to the home's control database, made and migrated on first use. */
export function controlOf(home: Home): Sqlite.Database {
  return connectionOf(home).db;
}

export const controlPath = (home: Home): string => join(home.folders.data, "control.db");

/** A statement that is prepared once. */
export function statement<Row = unknown>(home: Home, sql: string): Sqlite.Statement<unknown[], Row> {
  const { db, statements } = connectionOf(home);
  if (!statements.has(sql)) statements.set(sql, db.prepare(sql));
  return statements.get(sql) as Sqlite.Statement<unknown[], Row>;
}

/** Commits durably. Inside another transaction, it is just a part of that one. */
export function transaction<T>(home: Home, work: () => T): T {
  const db = controlOf(home);
  return db.inTransaction ? work() : db.transaction(work).immediate();
}

/** Does not wait for the disk: it survives a kill, and a power cut once any durable commit has followed it. */
export function quickTransaction<T>(home: Home, work: () => T): T {
  const db = controlOf(home);
  if (db.inTransaction) return work();
  db.exec("PRAGMA synchronous = NORMAL");
  try {
    return transaction(home, work);
  } finally {
    db.exec("PRAGMA synchronous = FULL");
  }
}

function connectionOf(home: Home) {
  let connection = connections.get(home.dir);
  if (!connection) {
    connection = { db: open(controlPath(home)), statements: new Map() };
    connections.set(home.dir, connection);
  }
  return connection;
}

function open(path: string): Sqlite.Database {
  const db = new Sqlite(path, { timeout: BUSY_MS });
  try {
    // It holds password hashes, and lies beside tables that a group may be let in to read. New logs take its permissions.
    for (const ending of ["", "-wal", "-shm"]) makeFilePrivate(path + ending);
    const behind = versionOf(db) < MIGRATIONS.length;
    useWriteAheadLog(db);
    db.exec("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -8000");
    if (behind) db.transaction(() => migrate(db)).immediate();
    return db;
  } catch (error) {
    db.close();
    if (error instanceof Sqlite.SqliteError) error.message = `${path}: ${error.message}`;
    throw error;
  }
}

/** SQLite does not wait its turn for this change, which two commands may ask of a new file at once. */
function useWriteAheadLog(db: Sqlite.Database): void {
  for (const deadline = Date.now() + BUSY_MS; ;) {
    try {
      return void db.pragma("journal_mode = WAL");
    } catch (error) {
      if (!(error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") || Date.now() > deadline) throw error;
    }
  }
}

function versionOf(db: Sqlite.Database): number {
  const version = db.pragma("user_version", { simple: true }) as number;
  if (version <= MIGRATIONS.length) return version;
  throw new UsageError(
    `${db.name} was written by a newer gateway: its format is version ${version}, ` +
      `and this program knows up to ${MIGRATIONS.length}. Upgrade the gateway; nothing was changed.`,
  );
}

function migrate(db: Sqlite.Database): void {
  // Read again under the write lock: another command may have got there first.
  for (const step of MIGRATIONS.slice(versionOf(db))) db.exec(step);
  db.pragma(`user_version = ${MIGRATIONS.length}`);
}

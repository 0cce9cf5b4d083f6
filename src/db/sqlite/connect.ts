import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import sql, { type Sql } from "sql-template-tag";
import { wipeFreeSpace } from "../../system/wipe-sqlite.js";
import { UsageError } from "../../values/errors.js";
import type { Access, Area, Database } from "../database.js";
import { identifier } from "../identifiers.js";
import { bulkInsert, type Stage } from "./bulk-insert.js";
import { sqliteDialect, TO_FLOAT } from "./dialect.js";
import { displayBatches } from "./display.js";
import { closeKeepingLogs } from "./keep-logs.js";
import { cellOf, readBatches, type Stored } from "./read.js";
import { writeAhead } from "./write-ahead.js";

export const SQLITE_FILES: Record<Area, string> = { imp: "import.db", ods: "ods.db" };
const WAIT_FOR_LOCK_MS = 10_000;
const MOST_PREPARED = 2000;
const LONGEST_KEPT = 4000;

export function connectSqlite(folder: string, access: Access): Database {
  mkdirSync(folder, { recursive: true });
  return sqliteDatabase(
    access === "read" ? openReader(folder) : openWriter(join(folder, SQLITE_FILES[access]), access),
    access,
  );
}

function openWriter(path: string, access: Area): Sqlite.Database {
  const db = new Sqlite(path, { timeout: WAIT_FOR_LOCK_MS });
  try {
    // WAL lets any client read during a load. It forgets `synchronous`, so that is set on each opening.
    return db.exec(`
      pragma page_size = ${access === "imp" ? 65536 : 16384};
      pragma journal_mode = wal;
      pragma synchronous = full;
      pragma journal_size_limit = 67108864;
      pragma cache_size = -${access === "imp" ? 16384 : 32768};
      pragma threads = 2;`);
  } catch (error) {
    db.close();
    throw error;
  }
}

function openReader(folder: string): Sqlite.Database {
  const db = new Sqlite(":memory:", { timeout: WAIT_FOR_LOCK_MS });
  for (const [area, file] of Object.entries(SQLITE_FILES)) db.prepare(`attach ? as ${area}`).run(join(folder, file));
  return db.exec("pragma query_only = on");
}

export function sqliteDatabase(db: Sqlite.Database, access: Access): Database {
  db.function(TO_FLOAT, { deterministic: true }, (text) => (text === null ? null : Number(text)));
  const stages: Stage[] = [];
  const log = writeAhead(db);
  const attached = db.prepare("select name from pragma_database_list where name glob 'gateway_*'").pluck();

  const prepared = new Map<string, Sqlite.Statement<unknown[], Stored[]>>();

  function prepare(text: string) {
    const statement = db.prepare<unknown[], Stored[]>(text).safeIntegers();
    // `query_only` alone still allows VACUUM INTO and ATTACH.
    if (access === "read" && !(statement.readonly && statement.reader)) {
      throw new UsageError("Give one statement that returns rows and writes nothing.");
    }
    return statement;
  }

  /** A small load is mostly the same few dozen statements. */
  function preparedOnce({ sql: text }: Sql) {
    if (text.length > LONGEST_KEPT) return prepare(text);
    if (prepared.size > MOST_PREPARED) prepared.clear();
    if (!prepared.has(text)) prepared.set(text, prepare(text));
    return prepared.get(text)!;
  }

  function end(how: "commit" | "rollback"): void {
    if (how === "commit") log.commit();
    else if (db.inTransaction) db.exec("rollback");
    // The gateway attaches a file for one transaction, and cannot detach it until that has ended.
    for (const name of attached.all()) db.exec(`detach ${name}`);
    for (const { path } of stages.splice(0)) rmSync(path, { force: true });
  }

  async function query<Row>(statement: Sql): Promise<Row[]> {
    const select = preparedOnce(statement).raw();
    const rows = select.all(...valuesOf(statement));
    const names = rows.length > 0 ? select.columns().map((column) => column.name) : [];
    return rows.map((row) => Object.fromEntries(names.map((name, i) => [name, cellOf(row[i]!)])) as Row);
  }

  const database: Database = {
    dialect: sqliteDialect(access),
    query,
    execute: async (statement) => log.noteChanges(preparedOnce(statement).run(...valuesOf(statement)).changes),
    async *stream(statement) {
      yield* readBatches(prepare(statement.sql), valuesOf(statement));
    },
    async *streamForDisplay(statement) {
      yield* displayBatches(prepare(statement.sql));
    },
    async readBinaries(column, from, take) {
      // A row at a time, since an open iterator would keep others from the connection.
      for (const { id } of await query<{ id: string }>(sql`select rowid as id from ${from}`)) {
        // Lets the file that is being read go on.
        await yieldToEventLoop();
        const select = sql`select ${identifier(column)} from ${from} and rowid = ${Number(id)}`;
        const statement = preparedOnce(select).raw();
        take(statement.get(...valuesOf(select))![0] as Buffer);
      }
    },
    bulkInsert: (insert) => bulkInsert(database, db, stages, insert),
    async columnsOf({ area, name }) {
      const schema = access === "read" ? area : "main";
      const columns = await query<{ name: string; type: string }>(
        sql`select name, type from pragma_table_info(${name}, ${schema})`,
      );
      return columns.length > 0 ? columns : null;
    },
    async begin() {
      log.checkpoint();
      db.exec(access === "read" ? "begin" : "begin immediate");
    },
    // A transaction holds the whole file already.
    lock: async () => {},
    lockToAlter: async () => {},
    commit: async () => end("commit"),
    rollback: async () => end("rollback"),
    wipeFreeSpace: async () => wipeFreeSpace(db),
    async close() {
      if (db.open) end("rollback");
      log.checkpoint();
      closeKeepingLogs(db, Object.values(SQLITE_FILES));
    },
  };
  return database;
}

/** A number would be bound as a double, and stored in a text column as `42.0`. */
function valuesOf({ values }: Sql): unknown[] {
  return values.map((value) => (Number.isSafeInteger(value) ? BigInt(value as number) : value));
}

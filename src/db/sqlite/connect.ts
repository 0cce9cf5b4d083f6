import { close, existsSync, mkdirSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import sql from "sql-template-tag";
import { UsageError } from "../../values/errors.js";
import type { Access, Area, Database } from "../database.js";
import { bulkInsert, type Stage } from "./bulk-insert.js";
import { sqliteDialect } from "./dialect.js";
import { cellOf, readBatches, scanBinary, type Prepare, type Stored } from "./read.js";
import { writeAhead } from "./write-ahead.js";

export const SQLITE_FILES: Record<Area, string> = { imp: "import.db", ods: "ods.db" };
const WAIT_FOR_LOCK_MS = 10_000;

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
      pragma page_size = ${access === "imp" ? 65536 : 32768};
      pragma journal_mode = wal;
      pragma synchronous = full;
      pragma journal_size_limit = 67108864;
      pragma cache_size = -32768;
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

/** A file's pages are freed when it is last closed, and for a large one that takes a while. */
function removeInBackground(path: string): void {
  if (!existsSync(path)) return;
  const fd = openSync(path, "r");
  rmSync(path);
  close(fd);
}

export function sqliteDatabase(db: Sqlite.Database, access: Access): Database {
  const stages: Stage[] = [];
  const log = writeAhead(db);

  const prepare: Prepare = (statement) => {
    const prepared = db.prepare<unknown[], Stored[]>(statement.sql).safeIntegers();
    // `query_only` alone still allows VACUUM INTO and ATTACH.
    if (access === "read" && !(prepared.readonly && prepared.reader)) {
      throw new UsageError("Give one statement that returns rows and writes nothing.");
    }
    // A number would be bound as a double, and stored in a text column as `42.0`.
    const values = statement.values.map((value) => (Number.isSafeInteger(value) ? BigInt(value as number) : value));
    return prepared.bind(...values) as Sqlite.Statement<[], Stored[]>;
  };

  function end(how: "commit" | "rollback"): void {
    if (how === "commit") log.commit();
    else if (db.inTransaction) db.exec("rollback");
    for (const { schema, path } of stages.splice(0)) {
      if (db.prepare("select 1 from pragma_database_list where name = ?").get(schema)) db.exec(`detach ${schema}`);
      removeInBackground(path);
    }
  }

  async function query<Row>(statement: Parameters<Prepare>[0]): Promise<Row[]> {
    const prepared = prepare(statement).raw();
    const names = prepared.columns().map((column) => column.name);
    return prepared.all().map((row) => Object.fromEntries(names.map((name, i) => [name, cellOf(row[i]!)])) as Row);
  }

  return {
    dialect: sqliteDialect(access),
    query,
    execute: async (statement) => log.noteChanges(prepare(statement).run().changes),
    async *stream(statement) {
      yield* readBatches(prepare(statement));
    },
    scanBinary: (column, from, take, key) => scanBinary(prepare, column, from, take, key),
    bulkInsert(insert) {
      // Only the holder of the write lock gets here, so the name is free; one left by a crash is written over.
      const stage = { schema: `stage${stages.length}`, path: `${db.name}-stage${stages.length}` };
      stages.push(stage);
      return bulkInsert(db, stage, insert).then(log.noteChanges);
    },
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
    commit: async () => end("commit"),
    rollback: async () => end("rollback"),
    async close() {
      if (db.open) end("rollback");
      log.checkpoint();
      db.close();
    },
  };
}

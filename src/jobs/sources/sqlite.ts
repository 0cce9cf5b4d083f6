import { join } from "node:path";
import Sqlite from "better-sqlite3";
import type { Database } from "../../db/database.js";
import { SQLITE_FILES, sqliteDatabase } from "../../db/sqlite/connect.js";
import type { Home } from "../../home/home.js";
import { messageOf } from "../../values/errors.js";

const WAIT_FOR_LOCK_MS = 30_000;

/** Another program's file: it is never made, and its journal mode is left as it is. */
export function openSqliteSource(path: string, purpose: "rows" | "changes"): Database {
  const readonly = purpose === "rows";
  try {
    const db = new Sqlite(path, { readonly, fileMustExist: true, timeout: WAIT_FOR_LOCK_MS });
    return sqliteDatabase(db, readonly ? "read" : "ods");
  } catch (error) {
    throw new Error(`Cannot open the SQLite file ${path}: ${messageOf(error)}.`, { cause: error });
  }
}

/** The ODS is the main file, so that a new table is kept there whether or not its name has a schema. */
export function openSqliteTarget(home: Home): Database {
  const db = new Sqlite(join(home.folders.data, SQLITE_FILES.ods), { timeout: WAIT_FOR_LOCK_MS });
  db.exec("pragma synchronous = full").prepare("attach ? as imp").run(join(home.folders.data, SQLITE_FILES.imp));
  return sqliteDatabase(db, "ods");
}

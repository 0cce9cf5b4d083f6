// A user who may not write to a database's folder can read it only while its `-wal` and `-shm` files are there.
// The last connection to close removes them, unless it is read-only, and the driver has no way to ask for them to stay.
import { existsSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import Sqlite from "better-sqlite3";

const GROUP_ENTERS = 0o010;

/** Closes the connection. Those of its files that have one of these names stay readable for their folder's group. */
export function closeKeepingLogs(db: Sqlite.Database, names: string[]): void {
  const files = db.open ? (db.pragma("database_list") as { file: string }[]) : [];
  db.close();
  for (const { file } of files) {
    if (!names.includes(basename(file)) || existsSync(`${file}-wal`)) continue;
    if ((statSync(dirname(file), { throwIfNoEntry: false })?.mode ?? 0) & GROUP_ENTERS) makeLogs(file);
  }
}

function makeLogs(file: string): void {
  let reader: Sqlite.Database | undefined;
  try {
    reader = new Sqlite(file, { readonly: true, timeout: 0 });
    reader.pragma("schema_version");
  } catch (error) {
    // Whoever holds the file makes them on closing. Any other fault is for the next real use to report.
    if (!(error instanceof Sqlite.SqliteError)) throw error;
  } finally {
    reader?.close();
  }
}

// A large transaction spends half its time waiting for the disk. This lets other work go on meanwhile.
import { close, existsSync, fdatasync, openSync } from "node:fs";
import type Sqlite from "better-sqlite3";

const MANY_CHANGES = 2000;

export function writeAhead(db: Sqlite.Database) {
  let changes = 0;
  let due: NodeJS.Immediate | undefined;

  function checkpoint(): void {
    if (!due) return;
    clearImmediate(due);
    due = undefined;
    try {
      db.pragma("wal_checkpoint(passive)");
    } catch {
      // What has been committed is safe in the log, and the next checkpoint tries again.
    }
  }

  return {
    checkpoint,

    /** Starts the log on its way to the disk, so that the commit's own wait is short. SQLite keeps no lock on it. */
    noteChanges(rows: number): number {
      const log = `${db.name}-wal`;
      changes += rows;
      if (rows < MANY_CHANGES || !db.inTransaction || !existsSync(log)) return rows;
      const fd = openSync(log, "r+");
      fdatasync(fd, () => close(fd));
      return rows;
    },

    /** Returns once the commit is durable. Copying a large log into the database is left until the caller waits. */
    commit(): void {
      const isLarge = changes >= MANY_CHANGES;
      changes = 0;
      if (!isLarge) return void db.exec("commit");
      const pages = db.pragma("wal_autocheckpoint", { simple: true }) as number;
      try {
        db.exec("pragma wal_autocheckpoint = 0; commit");
      } finally {
        db.pragma(`wal_autocheckpoint = ${pages}`);
      }
      due ??= setImmediate(checkpoint);
    },
  };
}

import type Sqlite from "better-sqlite3";

/** Leaves nothing of deleted rows in a database's file or log. It fails while a reader still needs the old pages. */
export function wipeFreeSpace(db: Sqlite.Database): void {
  db.exec("vacuum");
  const [{ busy }] = db.pragma("wal_checkpoint(truncate)") as [{ busy: number }];
  if (!busy) return;
  throw new Error(
    `Erased values are still in the old pages of ${db.name}, because another program is reading it. ` +
      "Close that program. The next pass then wipes them.",
  );
}

// A lock is a write transaction on an empty SQLite file, so the operating system frees it when its holder dies.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { makePrivateFolder } from "../system/permissions.js";
import type { Home } from "./home.js";
import { pathPart } from "./path-part.js";

const LONGEST_PAUSE_MS = 100;

/** Takes the lock and returns what releases it, or null if it is held, even by this process. */
export function tryLock(home: Home, name: string): (() => void) | null {
  const folder = join(home.folders.data, "locks");
  // Whoever can read a lock's file can stand in its way.
  makePrivateFolder(folder);
  const db = new Sqlite(join(folder, `${pathPart(name)}.lock`), { timeout: 0 });
  try {
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return () => void db.close();
  } catch (error) {
    db.close();
    if (error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY")) return null;
    throw error;
  }
}

/**
 * Waits its turn. `collect` guards the inboxes and arriving files; `load` guards the target and every file that has
 * been taken. They are two so that files still leave the inbox during a long load. Neither may be taken twice.
 */
export async function withLock<T>(home: Home, name: string, work: () => T | Promise<T>): Promise<T> {
  for (let pause = 5; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const release = tryLock(home, name);
    if (release) {
      try {
        return await work();
      } finally {
        release();
      }
    }
    await sleep(pause);
  }
}

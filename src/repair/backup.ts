// Copies the home's databases. The `load` lock keeps them in step with each other while it does.
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import Sqlite from "better-sqlite3";
import { recordDecision } from "../control/decisions.js";
import { SQLITE_FILES } from "../db/sqlite/connect.js";
import { closeKeepingLogs } from "../db/sqlite/keep-logs.js";
import type { Home } from "../home/home.js";
import { syncFile, syncFolder } from "../system/disk.js";
import { UsageError } from "../values/errors.js";
import type { Decider } from "./named.js";

// The last of them shows that a backup is whole.
const DATABASES = [...Object.values(SQLITE_FILES), "control.db"];

export async function backUp(home: Home, dir: string, by: Decider): Promise<{ file: string; bytes: number }[]> {
  const folder = resolve(dir);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new UsageError(`${folder} is a file. Name a folder for the backup.`);
  if (home.settings.inboxes.some(({ path }) => path === folder))
    throw new UsageError(`${folder} is an inbox. Name another folder for the backup.`);
  const taken = DATABASES.find((name) => existsSync(join(folder, name)));
  if (taken)
    throw new UsageError(`${folder} already holds ${taken}, and a backup overwrites nothing. Name a new folder.`);

  mkdirSync(folder, { recursive: true, mode: 0o700 });
  recordDecision(home, { ...by, action: "backup", subject: folder, fileId: null });
  // A home that has moved to a server may still have the files of its old target.
  const inUse = home.settings.target.engine === "sqlite" ? DATABASES : DATABASES.slice(-1);
  const names = inUse.filter((name) => existsSync(join(home.folders.data, name)));
  const partOf = (name: string) => join(folder, `${name}.part`);
  try {
    for (const name of names) await copy(join(home.folders.data, name), partOf(name));
    for (const name of names) renameSync(partOf(name), join(folder, name));
  } finally {
    for (const name of names) rmSync(partOf(name), { force: true });
  }
  await syncFolder(folder);
  return names.map((name) => ({ file: join(folder, name), bytes: statSync(join(folder, name)).size }));
}

async function copy(from: string, to: string): Promise<void> {
  for (const leftOver of [to, `${to}-journal`]) rmSync(leftOver, { force: true });
  // The folder may be one that others share. SQLite fills an empty file, and keeps its permissions.
  writeFileSync(to, "", { flag: "wx", mode: 0o600 });
  const db = new Sqlite(from, { fileMustExist: true });
  try {
    db.prepare("VACUUM INTO ?").run(to);
  } finally {
    closeKeepingLogs(db, Object.values(SQLITE_FILES));
  }
  await syncFile(to);
}

import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, parse } from "node:path";
import { selectFiles } from "../control/files.js";
import type { Home } from "../home/home.js";
import { tryLock, withLock } from "../home/locks.js";
import { removeTree } from "../system/file-tree.js";

/** The scratch folders of commands that run beside loads. Each has the name of the lock that guards it. */
const OWN_FOLDERS = ["reconcile", "changes", "encrypted-export"] as const;

/** Waits until no other command uses the folder. `use` gets it empty, and it is removed afterwards. */
export function withWorkFolder<T>(
  home: Home,
  name: (typeof OWN_FOLDERS)[number],
  use: (folder: string) => T | Promise<T>,
): Promise<T> {
  const folder = join(home.folders.work, name);
  return withLock(home, name, async () => {
    removeTree(folder);
    mkdirSync(folder, { recursive: true });
    try {
      return await use(folder);
    } finally {
      removeTree(folder);
    }
  });
}

/** Returns when those folders hold nothing from before the call. */
export async function outwaitWorkFolders(home: Home): Promise<void> {
  for (const name of OWN_FOLDERS) await withWorkFolder(home, name, () => {});
}

/** A killed command leaves its folder, with data in it. One that is in use stays. */
export function removeAbandonedFolders(home: Home): void {
  for (const name of OWN_FOLDERS) {
    const folder = join(home.folders.work, name);
    const release = existsSync(folder) && tryLock(home, name);
    if (!release) continue;
    try {
      removeTree(folder);
    } finally {
      release();
    }
  }
}

/** Scratch space for whoever holds the `load` lock. */
export function loadFolderOf(home: Home): string {
  return join(home.folders.work, "load");
}

/** Clears away what a crash left behind. A file on record that could not yet be moved out has no other copy. */
export function emptyLoadFolder(home: Home): void {
  const folder = loadFolderOf(home);
  mkdirSync(folder, { recursive: true });
  const names = readdirSync(folder);
  if (names.length === 0) return;
  const unmoved = new Set(selectFiles(home, "WHERE movingFrom IS NOT NULL").map(({ key }) => key));
  for (const name of names)
    if (!unmoved.has(parse(name).name)) rmSync(join(folder, name), { recursive: true, force: true });
}

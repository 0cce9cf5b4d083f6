// The folders in data/work. One that a lock guards has that lock's name, so a free lock shows that it is abandoned.
import { mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { selectFiles } from "../control/files.js";
import type { Home } from "../home/home.js";
import { tryLock, withLock } from "../home/locks.js";
import { removeTree } from "../system/file-tree.js";

/** The folders of commands that run beside loads, one at a time. */
const OWN_FOLDERS = ["reconcile", "changes", "encrypted-export"] as const;

const isGuarded = (name: string) => OWN_FOLDERS.some((own) => own === name) || /^(scratch|job)-/.test(name);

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

export interface ScratchFolder {
  path: string;
  remove(): void;
}

/** An empty folder, for a command of which many may run at once. Without a home, it is among the system's. */
export function newScratchFolder(home: Home | null): ScratchFolder {
  if (!home) {
    const path = mkdtempSync(join(tmpdir(), "gateway-scratch-"));
    return { path, remove: () => removeTree(path) };
  }
  // The first free number, and not a random name, so that lock files do not pile up.
  for (let number = 1; ; number++) {
    const release = tryLock(home, `scratch-${number}`);
    if (!release) continue;
    const path = join(home.folders.work, `scratch-${number}`);
    removeTree(path);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return {
      path,
      remove() {
        try {
          removeTree(path);
        } finally {
          release();
        }
      },
    };
  }
}

/** A running job or `check` is not waited for: it may itself be waiting for the caller's `load` lock. */
export async function outwaitWorkFolders(home: Home): Promise<void> {
  for (const name of OWN_FOLDERS) await withWorkFolder(home, name, () => {});
  removeAbandonedFolders(home);
}

/** A killed command leaves its folder, with data in it. One that is in use stays. */
export function removeAbandonedFolders(home: Home): void {
  for (const name of readdirSync(home.folders.work).filter(isGuarded)) {
    const folder = join(home.folders.work, name);
    const release = tryLock(home, name);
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
  for (const name of names) if (!unmoved.has(parse(name).name)) removeTree(join(folder, name));
}

import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, parse } from "node:path";
import { selectFiles } from "../control/files.js";
import type { Home } from "../home/home.js";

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

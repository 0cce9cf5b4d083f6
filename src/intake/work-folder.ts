import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../home/home.js";

/** Scratch space for whoever holds the `load` lock. */
export function loadFolderOf(home: Home): string {
  return join(home.folders.work, "load");
}

/** Clears away what a crash left behind. */
export function emptyLoadFolder(home: Home): void {
  const folder = loadFolderOf(home);
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
}

// A file, or a folder of files, handled as one thing.
import { linkSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { copyDurably, syncFolder } from "./disk.js";

/** A path from a folder as the gateway records it: with `/` between its parts, on every system. */
export const relativeName = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, "/");

/** The names of the files below a folder. What file managers add unasked is left out. */
export function filesBelow(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
    .map((entry) => relativeName(folder, join(entry.parentPath, entry.name)))
    .sort();
}

/** The path itself if it is a file, and else those of the files below it. */
export function pathsIn(path: string): string[] {
  return statSync(path).isDirectory() ? filesBelow(path).map((name) => join(path, name)) : [path];
}

export const sizeOfTree = (path: string): number => pathsIn(path).reduce((sum, each) => sum + statSync(each).size, 0);

export const removeTree = (path: string): void => rmSync(path, { recursive: true, force: true });

/** A second name for the same bytes, or a copy on a disk that has no such thing. */
export async function linkOrCopy(from: string, to: string): Promise<void> {
  try {
    linkSync(from, to);
  } catch {
    await copyDurably(from, to);
  }
}

/** Puts each file in its place, and makes those names durable. */
export async function placeFiles(files: { from: string; to: string; put: typeof linkOrCopy }[]): Promise<void> {
  const folders = new Set(files.map(({ to }) => dirname(to)));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  for (const { from, to, put } of files) await put(from, to);
  await Promise.all([...new Set([...folders, ...[...folders].map(dirname)])].map(syncFolder));
}

/** Whatever was at `to` is removed first. */
export async function copyTree(from: string, to: string, put: typeof linkOrCopy): Promise<void> {
  removeTree(to);
  await placeFiles(pathsIn(from).map((path) => ({ from: path, to: join(to, relative(from, path)), put })));
}

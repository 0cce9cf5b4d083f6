// Which of the paths that an admin gave hold data, and the name that each would have in an inbox.
import { statSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { filesBelow } from "../../system/file-tree.js";
import { UsageError } from "../../values/errors.js";
import { datedName } from "../file-name.js";
import { companionKind } from "./companions.js";

export interface SampleName {
  path: string;
  /** With `/` after any folder that belongs to it. */
  name: string;
  /** Where `path` is the content of a PGP file: that file. */
  originalPath?: string;
}

/** As in `2026/12/01/hour-09`. */
const MOST_FOLDERS = 4;
const LOOKS_LIKE_PART = /^part[-_]?\d/i;

/** A folder stands for the files in it. Checksums and markers are left out, though a wildcard may have named them. */
export function sampleNames(given: string[]): SampleName[] {
  const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  const all = [...new Set(given.flatMap((path) => (isFolder(path) ? dataBelow(path) : path)))];
  const data = all.filter((path) => !companionKind(path));
  const paths = data.length > 0 ? data : all;
  const withFolders = (count: number) =>
    paths.map((path) =>
      resolve(path)
        .split(sep)
        .slice(-count - 1)
        .join("/"),
    );

  const own = withFolders(0);
  // A lone file that merely lies in a dated folder will not come in one.
  const mayNeedFolders =
    given.some(isFolder) || own.every((name) => LOOKS_LIKE_PART.test(name)) || new Set(own).size < own.length;
  const depths = Array.from({ length: mayNeedFolders ? MOST_FOLDERS + 1 : 1 }, (_, count) => count);
  const names = depths.map(withFolders).find(datedName) ?? withFolders(LOOKS_LIKE_PART.test(own[0]!) ? 1 : 0);
  return paths.map((path, at) => ({ path, name: names[at]! }));
}

/** Spark and its kin keep their own notes in files and folders that start with `_`, and may write empty parts. */
function dataBelow(folder: string): string[] {
  const paths = filesBelow(folder)
    .filter((name) => !/(^|\/)[._]/.test(name))
    .map((name) => join(folder, name))
    .filter((path) => !companionKind(path) && statSync(path).size > 0);
  if (paths.length === 0) throw new UsageError(`The folder ${basename(resolve(folder))} holds no data files.`);
  return paths;
}

import { accessSync, constants, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { companionName, companionRole, COMPANIONS, foldersOf } from "../format/delivery/companions.js";
import type { ExtractFile } from "../format/extract.js";
import { specsByName } from "../format/names.js";
import { isAskedFor } from "../intake/inbox/subfolders.js";
import { isSidecar, sidecarOf } from "../intake/sidecars.js";
import { pgpSpellings } from "../pgp/names.js";
import type { Specs } from "../spec/entity-spec.js";
import { filesBelow } from "../system/file-tree.js";
import { UsageError } from "../values/errors.js";

/**
 * The files named on a command line, each with the control, checksum and marker files that lie beside it, named or not.
 * A folder stands for the parts in it.
 */
export function namedFiles(paths: string[], specs: Specs): ExtractFile[] {
  const beside = (path: string, name: string | null | undefined) => {
    const others = name ? pgpSpellings(basename(name)).map((spelt) => join(dirname(path), spelt)) : [];
    return others.find((other) => statSync(other, { throwIfNoEntry: false })?.isFile());
  };
  const files = paths
    .flatMap((given) => filesAt(given, specs))
    .map((path): ExtractFile => {
      const name = nameOf(path, specs);
      const sidecarPath = beside(path, sidecarOf(name, specs));
      return sidecarPath ? { path, name, sidecarPath } : { path, name };
    });
  const known = new Set(files.map(({ path }) => path));
  for (const { path, name } of files.filter((file) => !companionRole(file.name, specs))) {
    for (const kind of COMPANIONS) {
      const wanted = companionName(name, specsByName(name, specs), kind);
      const found = beside(path, wanted);
      if (found && !known.has(found)) files.push({ path: found, name: wanted! });
      if (found) known.add(found);
    }
  }
  const paired = new Set(files.map(({ sidecarPath }) => sidecarPath));
  return files.filter(({ path, name }) => !(paired.has(path) && isSidecar(name, specs)));
}

/** With as many of its folders as some spec's pattern asks for. */
function nameOf(path: string, specs: Specs): string {
  const folders = [...specs.entities.values()].flatMap(foldersOf).filter((folder) => folder !== ".");
  const tails = folders.map((folder) =>
    path
      .split(sep)
      .slice(-folder.split("/").length - 1)
      .join("/"),
  );
  return tails.find((tail) => isAskedFor(tail, specs)) ?? basename(path);
}

function filesAt(given: string, specs: Specs): string[] {
  const path = resolve(given);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`There is no file ${given}.`);
  if (stats.isDirectory()) {
    const isPart = (file: string) => specsByName(nameOf(file, specs), specs).some(({ part }) => part !== undefined);
    const takesParts = [...specs.entities.values()].some(({ manifest }) => manifest?.name?.includes("{part"));
    const parts = takesParts
      ? filesBelow(path)
          .map((name) => join(path, name))
          .filter(isPart)
      : [];
    if (parts.length === 0) throw new UsageError(`${given} is a folder. Name the files in it.`);
    return parts;
  }
  if (!stats.isFile()) throw new UsageError(`${given} is not a plain file. Save what it gives to one first.`);
  accessSync(path, constants.R_OK);
  return [path];
}

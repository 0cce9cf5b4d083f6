import { accessSync, constants, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { ExtractFile } from "../format/extract.js";
import { isSidecar, sidecarOf } from "../intake/sidecars.js";
import type { Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";

/** The files named on a command line, each with the control file that lies beside it, named or not. */
export function namedFiles(paths: string[], specs: Specs): ExtractFile[] {
  const files = paths.map((given) => {
    checkIsFile(given);
    const path = resolve(given);
    const name = basename(path);
    const sidecar = sidecarOf(name, specs);
    const sidecarPath = sidecar === null ? undefined : join(dirname(path), sidecar);
    return sidecarPath && statSync(sidecarPath, { throwIfNoEntry: false })?.isFile()
      ? { path, name, sidecarPath }
      : { path, name };
  });
  const paired = new Set(files.map(({ sidecarPath }) => sidecarPath));
  return files.filter(({ path, name }) => !(paired.has(path) && isSidecar(name, specs)));
}

function checkIsFile(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`There is no file ${path}.`);
  if (stats.isDirectory()) throw new UsageError(`${path} is a folder. Name the files in it.`);
  if (!stats.isFile()) throw new UsageError(`${path} is not a plain file. Save what it gives to one first.`);
  accessSync(path, constants.R_OK);
}

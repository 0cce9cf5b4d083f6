// A control file belongs to its data file, and the two travel as one.
import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { transaction } from "../control/control.js";
import { forgetFile, updateFile, type FileRecord } from "../control/files.js";
import { sidecarRole } from "../format/names.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { copyDurably, syncFolder } from "../system/disk.js";
import { pathOf, SIDECAR } from "./places.js";

export function isSidecar(name: string, specs: Specs): boolean {
  return "dataFile" in (sidecarRole(name, specs) ?? {});
}

/** The name that a file's control file would have. */
export function sidecarOf(name: string, specs: Specs): string | null {
  const role = sidecarRole(name, specs);
  return role && "sidecar" in role ? role.sidecar : null;
}

/** The names of one folder, with each control file put with its data file. Senders are careless of letter case. */
export function pairSidecars(names: string[], specs: Specs) {
  const sidecars = new Set(names.filter((name) => isSidecar(name, specs)));
  const spellings = new Map([...sidecars].map((name) => [name.toLowerCase(), name]));
  const dataFiles = names.filter((name) => !sidecars.has(name));
  const pairs = dataFiles.map((name) => {
    const wanted = sidecarOf(name, specs) ?? "";
    const sidecar = sidecars.has(wanted) ? wanted : (spellings.get(wanted.toLowerCase()) ?? "");
    return { name, sidecar: sidecars.delete(sidecar) ? sidecar : null, isLoneSidecar: false };
  });
  return [...pairs, ...[...sidecars].map((name) => ({ name, sidecar: null, isLoneSidecar: true }))];
}

/** Pairs those that were taken apart while their spec was broken. Returns the files that are still on record. */
export async function joinHeldSidecars(home: Home, specs: Specs, held: FileRecord[]): Promise<FileRecord[]> {
  const placeOf = ({ origin }: FileRecord, name: string) => join(dirname(origin), basename(name)).toLowerCase();
  const lone = new Map<string, FileRecord[]>();
  for (const file of held.filter(({ name }) => isSidecar(name, specs))) {
    lone.set(placeOf(file, file.name), [...(lone.get(placeOf(file, file.name)) ?? []), file]);
  }
  if (lone.size === 0) return held;

  const joined = new Set<FileRecord>();
  for (const file of held.filter(({ sidecar }) => sidecar === null)) {
    const sidecar = lone.get(placeOf(file, sidecarOf(file.name, specs) ?? ""))?.shift();
    const from = sidecar && pathOf(home, sidecar);
    if (!from || !existsSync(from)) continue;
    await copyDurably(from, pathOf(home, file) + SIDECAR);
    await syncFolder(home.folders.held);
    transaction(home, () => {
      updateFile(home, file, { sidecar: sidecar.name, date: null });
      forgetFile(home, sidecar);
    });
    rmSync(from);
    joined.add(sidecar);
  }
  return held.filter((file) => !joined.has(file));
}

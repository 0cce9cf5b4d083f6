// A control file belongs to its data file, and the two travel as one.
import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { transaction } from "../control/control.js";
import { forgetFile, updateFile, type FileRecord } from "../control/files.js";
import { rememberJoined } from "../control/joined-files.js";
import { nameKey } from "../format/delivery/sets.js";
import { sidecarRole } from "../format/names.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { copyDurably, syncFolder } from "../system/disk.js";
import { groupBy } from "../values/group-by.js";
import { pathOf, SIDECAR } from "./places.js";
import { isSent } from "./sent/origin.js";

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
  const spellings = new Map([...sidecars].map((name) => [nameKey(name), name]));
  const dataFiles = names.filter((name) => !sidecars.has(name));
  const pairs = dataFiles.map((name) => {
    const wanted = sidecarOf(name, specs) ?? "";
    const sidecar = sidecars.has(wanted) ? wanted : (spellings.get(nameKey(wanted)) ?? "");
    return { name, sidecar: sidecars.delete(sidecar) ? sidecar : null, isLoneSidecar: false };
  });
  return [...pairs, ...[...sidecars].map((name) => ({ name, sidecar: null, isLoneSidecar: true }))];
}

/** One of the two waits at the API, and an admin has handed in the other. */
const isMadeUpFor = (files: FileRecord[]) =>
  files.some(isSent) && files.some((file) => !isSent(file) && file.entities === null);

/**
 * Pairs those that were sent one at a time, or taken apart while their spec was broken. Returns the files that are still
 * on record.
 */
export async function joinHeldSidecars(home: Home, specs: Specs, held: FileRecord[]): Promise<FileRecord[]> {
  const folderOf = ({ origin }: FileRecord) => dirname(origin).toLowerCase();
  const sidecars = held.filter(({ name }) => isSidecar(name, specs));
  const lone = groupBy(sidecars, ({ name }) => nameKey(name));
  if (lone.size === 0) return held;

  const joined = new Set<FileRecord>();
  for (const file of held.filter(({ sidecar }) => sidecar === null)) {
    const sidecar = lone
      .get(nameKey(sidecarOf(file.name, specs) ?? ""))
      ?.find((each) => !joined.has(each) && (folderOf(each) === folderOf(file) || isMadeUpFor([file, each])));
    const from = sidecar && pathOf(home, sidecar);
    if (!from || !existsSync(from)) continue;
    await copyDurably(from, pathOf(home, file) + SIDECAR);
    await syncFolder(home.folders.held);
    transaction(home, () => {
      updateFile(home, file, { sidecar: sidecar.name, date: null, entities: file.entities ?? sidecar.entities });
      rememberJoined(home, file, [sidecar]);
      forgetFile(home, sidecar);
    });
    rmSync(from);
    joined.add(sidecar);
  }
  return held.filter((file) => !joined.has(file));
}

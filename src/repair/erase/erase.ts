// An erasure, from the top. It holds from the moment that it is in control.db, since every reading of a file then leaves
// the values out. The steps here remove what is stored. Each may be done twice, so after a crash the next pass does them.
// All of it needs the `load` lock.
import { controlOf } from "../../control/control.js";
import { beginErasures, erasuresOf } from "../../control/erasures.js";
import { readJournal, writeJournal } from "../../control/journal.js";
import type { Fault } from "../../intake/fault.js";
import { finishMoves } from "../../intake/moves.js";
import { emptyLoadFolder, outwaitWorkFolders } from "../../intake/work-folder.js";
import { wipeFreeSpace } from "../../system/wipe-sqlite.js";
import { erasureIds, readErasure } from "../../warehouse/erasures.js";
import type { RepairContext, RepairSession } from "../plan.js";
import { eraseInFiles, type SearchListener } from "./files.js";
import { eraseInTables } from "./tables.js";

/** Takes up the erasures that only the target has, from another home, or only this home, as after a restore. */
export async function compareErasures({ home, db }: Pick<RepairContext, "home" | "db">): Promise<void> {
  const theirs = await erasureIds(db);
  const ours = erasuresOf(home).filter(({ isInherited }) => !isInherited);
  const due = ours.filter(({ id }) => !theirs.has(id));
  // Until now, this home has read its files with the values in them.
  const at = new Date().toISOString();
  for (const id of theirs)
    if (!ours.some((erasure) => erasure.id === id)) due.push({ ...(await readErasure(db, id)), at });
  beginErasures(home, due);
}

/** Comes before any load, so that no row is compared with values that its file no longer gives. */
export async function eraseRows(session: RepairSession): Promise<void> {
  const { home, target } = session;
  await compareErasures({ home, db: target.db });
  const { erasing } = readJournal(home);
  if (!erasing) return;
  await eraseInTables(session, erasing);
  writeJournal(home, { erasing: undefined });
}

/** The files, later ones too, and then whatever the databases and the work folder keep of what was deleted. */
export async function eraseTheRest({ home, specs, target }: RepairSession, listener: SearchListener): Promise<Fault[]> {
  if (readJournal(home).erasing) return [];
  const faults = [...(await eraseInFiles({ home, specs, db: target.db }, listener)), ...(await finishMoves(home))];
  if (!readJournal(home).wiping || listener.signal?.aborted) return faults;
  emptyLoadFolder(home);
  await outwaitWorkFolders(home);
  for (const db of new Set([target.db, await target.imports()])) await db.wipeFreeSpace?.();
  wipeFreeSpace(controlOf(home));
  writeJournal(home, { wiping: undefined });
  return faults;
}

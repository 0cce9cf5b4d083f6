// What every repair has in common: the lock, the target, and the pass that loads whatever it has freed.
import { erasuresOf } from "../../control/erasures.js";
import { fileById, filesWithStatus } from "../../control/files.js";
import { deleteListed, isUnfinished, readJournal } from "../../control/journal.js";
import type { Home } from "../../home/home.js";
import { tryLock, withLock } from "../../home/locks.js";
import type { Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import { processHeld } from "../../pass/pass.js";
import { finishMoves } from "../../intake/moves.js";
import { hasDependants } from "../../load/lookups.js";
import { recoverRepair } from "../../repair/finish.js";
import type { Specs } from "../../spec/entity-spec.js";
import { readSpecs } from "../../spec/read-specs.js";
import { fileView } from "../file-view.js";
import type { Listener } from "../run.js";

export interface RepairListener extends Listener {
  /** A sentence for the admin on where things stand. */
  onNote(note: string): void;
}

/** Waits for any load that is running. */
export function repairing<T>(home: Home, work: (specs: Specs) => Promise<T>): Promise<T> {
  return withLock(home, "load", async () => {
    const specs = readSpecs(home.dir, home.settings);
    deleteListed(home);
    if (readJournal(home).undoing) await withTarget(home, (target) => recoverRepair({ home, specs, target }));
    const [fault] = await finishMoves(home);
    if (fault) throw new Error(fault.message);
    return work(specs);
  });
}

/** Makes a pass over the held files. Tells of each of `fileIds`, and of any other file that is decided, once. */
export async function loadFreed(home: Home, specs: Specs, fileIds: number[], listener: Listener): Promise<Fault[]> {
  const untold = new Set(fileIds);
  const tell = (id: number) => {
    untold.delete(id);
    // A part may have joined another's record.
    const record = fileById(home, id);
    if (record) listener.onFile(fileView(home, record));
  };
  const faults = await finishMoves(home);
  for (const id of fileIds) if (fileById(home, id)!.status !== "held") tell(id);
  // A repair may also have brought a late parent, or mended a stale feed.
  // Or it has decided a file that may hold erased values.
  const mayHaveWork = hasDependants(specs) || erasuresOf(home).length > 0;
  if (mayHaveWork || isUnfinished(home) || filesWithStatus(home, "held").length > 0)
    faults.push(
      ...(await processHeld(home, specs, { onProgress: listener.onProgress, onDecided: ({ id }) => tell(id) })),
    );
  for (const id of untold) tell(id);
  return faults;
}

/** For a command that makes no pass of its own. It does nothing while the repair's own command is still at work. */
export async function finishRepair(home: Home, listener: RepairListener): Promise<Fault[]> {
  const release = tryLock(home, "load");
  try {
    if (!release || !isUnfinished(home)) return [];
    listener.onNote("A repair was cut short. It is finished now if it had committed, and else it has changed nothing.");
    return await loadFreed(home, readSpecs(home.dir, home.settings), [], listener);
  } finally {
    release?.();
  }
}

// A file's way through the gateway, from the top.
import { setTimeout as sleep } from "node:timers/promises";
import { erasuresOf } from "../control/erasures.js";
import { fileById, sharesOf, type FileRecord } from "../control/files.js";
import { deliveryById } from "../control/joined-files.js";
import { deleteListed, readJournal } from "../control/journal.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import { admit, type HandedIn } from "../intake/admit.js";
import { distinct, faultOf, specFaults, type Fault } from "../intake/fault.js";
import { afterAnyMove } from "../intake/home-target.js";
import { collect } from "../intake/inbox/collect.js";
import { loadHeld, type PassOptions } from "../intake/load-held.js";
import { collectRemote } from "../intake/remote/collect-remote.js";
import { targetPool } from "../intake/target-pool.js";
import { parentsOf } from "../load/lookups.js";
import { eraseRows, eraseTheRest } from "../repair/erase/erase.js";
import { recoverRepair } from "../repair/finish.js";
import { reloadDependants } from "../repair/reload-dependants.js";
import type { Specs } from "../spec/entity-spec.js";
import { remoteInboxes } from "../spec/inbox-settings.js";
import type { Target } from "../warehouse/target.js";

/** One pass over the inboxes and the held files. Takes the locks that it needs. */
export async function runPass(home: Home, specs: Specs, options: PassOptions = {}): Promise<Fault[]> {
  const remote = remoteInboxes(home.settings.inboxes).map((inbox) => collectRemote(home, specs, inbox));
  const ofInboxes = await Promise.all([collectLocal(home, specs), ...remote]);
  const faults = await withLock(home, "load", () => processHeld(home, specs, options));
  return distinct([...specFaults(specs), ...ofInboxes.flat(), ...faults]);
}

async function collectLocal(home: Home, specs: Specs): Promise<Fault[]> {
  const { lookAgainAt, faults } = await collect(home, specs);
  if (lookAgainAt === null) return faults;
  // Once only: a file that is still changing after `settle` is left for the next pass.
  await sleep(Math.max(0, lookAgainAt - Date.now()) + 2);
  return (await collect(home, specs)).faults;
}

/** The same for copies of these files. Returns their records as the pass left them. */
export function loadCopies(
  home: Home,
  specs: Specs,
  files: HandedIn[],
  options: PassOptions = {},
): Promise<{ records: FileRecord[]; faults: Fault[] }> {
  return withLock(home, "load", async () => {
    const admitted = await admit(home, files);
    const faults = distinct([...specFaults(specs), ...(await processHeld(home, specs, options))]);
    const records = admitted.flatMap(({ id }) => recordsFrom(home, id));
    return { records: [...new Map(records.map((record) => [record.id, record])).values()], faults };
  });
}

/** A file may have become a part of another's record, or have a record for each of several entities. */
function recordsFrom(home: Home, id: number): FileRecord[] {
  const record = deliveryById(home, id);
  return record ? sharesOf(home, record) : [];
}

/** Ends whatever a crash cut short, loads the held files, and then the dependants that a late one has overtaken. Needs the `load` lock. */
export async function processHeld(opened: Home, specs: Specs, options: PassOptions = {}): Promise<Fault[]> {
  const home = afterAnyMove(opened);
  const targets = targetPool(home);
  const faults: Fault[] = [];
  const withTarget = (work: (target: Target) => Promise<void>) =>
    targets.use(work).catch((error: unknown) => void faults.push(faultOf(error)));
  const isRepairing = () => readJournal(home).undoing !== undefined;
  const reloading = {
    onProgress: options.onProgress,
    onLoadedAgain: (ids: number[]) => ids.forEach((id) => options.onDecided?.(fileById(home, id)!)),
  };
  try {
    deleteListed(home);
    if (isRepairing()) await withTarget((target) => recoverRepair({ home, specs, target }));
    // Nothing may load until the home's records agree with the target.
    if (isRepairing()) return faults;

    await withTarget((target) => eraseRows({ home, specs, target }));
    faults.push(...(await loadHeld(home, specs, targets, options)));

    for (const spec of specs.entities.values()) {
      if (parentsOf(spec, specs).length > 0 && !options.signal?.aborted && !isRepairing())
        await withTarget((target) => reloadDependants({ home, specs, target }, spec, reloading));
    }
    if (erasuresOf(home).length > 0 && !isRepairing())
      await withTarget(async (target) => void faults.push(...(await eraseTheRest({ home, specs, target }, options))));
  } finally {
    await targets.close();
  }
  return distinct(faults);
}

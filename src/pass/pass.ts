// A file's way through the gateway, from the top.
import { setTimeout as sleep } from "node:timers/promises";
import { fileById, type FileRecord } from "../control/files.js";
import type { ExtractFile } from "../format/extract.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import type { Specs } from "../spec/entity-spec.js";
import { admit } from "../intake/admit.js";
import { distinct, specFaults, type Fault } from "../intake/fault.js";
import { collect } from "../intake/inbox/collect.js";
import { loadHeld, type PassOptions } from "../intake/load-held.js";

/** One pass over the inboxes and the held files. Takes the locks that it needs. */
export async function runPass(home: Home, specs: Specs, options: PassOptions = {}): Promise<Fault[]> {
  let collected = await collect(home, specs);
  // Once only: a file that is still changing after `settle` is left for the next pass.
  if (collected.lookAgainAt !== null) {
    await sleep(Math.max(0, collected.lookAgainAt - Date.now()) + 2);
    collected = await collect(home, specs);
  }
  const faults = await withLock(home, "load", () => processHeld(home, specs, options));
  return distinct([...specFaults(specs), ...collected.faults, ...faults]);
}

/** The same for copies of these files. Returns their records as the pass left them. */
export function loadCopies(
  home: Home,
  specs: Specs,
  files: ExtractFile[],
  options: PassOptions = {},
): Promise<{ records: FileRecord[]; faults: Fault[] }> {
  return withLock(home, "load", async () => {
    const admitted = await admit(home, files);
    const faults = distinct([...specFaults(specs), ...(await processHeld(home, specs, options))]);
    return { records: admitted.map(({ id }) => fileById(home, id)!), faults };
  });
}

/** Needs the `load` lock. */
export function processHeld(home: Home, specs: Specs, options: PassOptions = {}): Promise<Fault[]> {
  return loadHeld(home, specs, options);
}

import { filesWithStatus, type FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import type { Fault } from "../intake/fault.js";
import type { PassOptions, Progress } from "../intake/load-held.js";
import { loadCopies, runPass } from "../pass/pass.js";
import { judgedAndHeld } from "../intake/neighbours.js";
import type { Specs } from "../spec/entity-spec.js";
import { readSpecs } from "../spec/read-specs.js";
import { notify } from "./alerts/notify.js";
import { fileView, type FileView } from "./file-view.js";
import { namedFiles } from "./named-files.js";
import { sendAllReceipts } from "./receipts.js";
import { byDelivery, waitingSets } from "./waiting-sets.js";

export type { Fault, Progress };

export interface Listener {
  /** Once for each file that was dealt with. */
  onFile(file: FileView): void;
  /** Whether the files of a delivery that is still coming are told of as one. */
  groupsParts?: boolean;
  onProgress?(progress: Progress): void;
}

/** One pass over the inboxes and the held files. */
export async function run(home: Home, listener: Listener): Promise<Fault[]> {
  const specs = readSpecs(home.dir, home.settings);
  const faults = await runPass(home, specs, passOptions(home, listener));
  const waiting = [...judgedAndHeld(home), ...filesWithStatus(home, "arriving")];
  tellOfWaiting(home, specs, waiting, listener);
  faults.push(...(await sendAllReceipts(home, specs)));
  return [...faults, ...(await notify(home, specs, faults))];
}

/** The same for copies of these files, which count as complete, and for any held files that they free. */
export async function load(home: Home, paths: string[], listener: Listener): Promise<Fault[]> {
  const specs = readSpecs(home.dir, home.settings);
  const { records, faults } = await loadCopies(home, specs, namedFiles(paths, specs), passOptions(home, listener));
  const held = records.filter(({ status }) => status === "held");
  tellOfWaiting(home, specs, held, listener);
  return [...faults, ...(await notify(home, specs, faults, { complete: false }))];
}

function tellOfWaiting(home: Home, specs: Specs, records: FileRecord[], listener: Listener): void {
  const shown = listener.groupsParts && records.length > 0 ? byDelivery(waitingSets(home, specs), records) : records;
  for (const record of shown) listener.onFile(fileView(home, record));
}

export function passOptions(home: Home, { onFile, onProgress }: Listener): PassOptions {
  return { onDecided: (record: FileRecord) => onFile(fileView(home, record)), onProgress };
}

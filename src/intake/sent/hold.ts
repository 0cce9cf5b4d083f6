// The API takes one file a request. So the files of one delivery wait among the held files, as they would in an inbox,
// until all of them have come. Needs the `load` lock.
import { quickTransaction } from "../../control/control.js";
import { updateFile, type FileRecord } from "../../control/files.js";
import { statedByName } from "../../format/convert/converted.js";
import { identifyDelivery } from "../../format/delivery/identify.js";
import { awaitedIn, fileSets, filesOf, isInParts, nameKey, statedParts } from "../../format/delivery/sets.js";
import type { FileSet } from "../../format/delivery/sets.js";
import { sidecarRole } from "../../format/names.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import { earlierDelivery, isLoose } from "../join-sets.js";
import { extractFileOf, isAtHand, setStatus } from "../places.js";
import { readSettingsOf, statedBy } from "../reading.js";
import { recordWait } from "../record-outcome.js";
import { isSent } from "./origin.js";

const WAITS = "It waits for the rest of its delivery: ";

export const waitsForRest = ({ reason }: FileRecord): boolean => reason?.startsWith(WAITS) ?? false;

/** Returns the held files that may go on. */
export async function holdIncomplete(home: Home, specs: Specs, held: FileRecord[]): Promise<FileRecord[]> {
  if (!held.some(isSent)) return held;
  const loose = withoutResent(
    home,
    held.filter((file) => isLoose(home, file) && isAtHand(home, file)),
  );
  const lacks = new Map<FileRecord, string>();
  for (const file of loose.filter(isSent)) {
    const partner = await missingPartner(home, specs, file);
    if (partner) lacks.set(file, partner);
  }

  const { sets, lone } = fileSets([...new Map(loose.map((file) => [nameKey(file.name), file])).values()], specs);
  for (const file of lone.filter(isSent)) lacks.set(file, `the data that ${file.name} stands for`);
  function holdAll(set: FileSet<FileRecord>, lack: string | null | undefined): void {
    for (const file of lack ? filesOf(set) : []) if (!lacks.has(file)) lacks.set(file, lack!);
  }
  for (const set of sets.filter((each) => filesOf(each).some(isSent)))
    holdAll(set, set.data.map(({ file }) => lacks.get(file)).find(Boolean) ?? missingFrom(home, set));
  // One marker may stand for several deliveries, and must stay until all of them go.
  for (const set of sets) {
    const shared = set.companions.find((companion) => lacks.has(companion));
    holdAll(set, shared && `other files that ${shared.name} stands for`);
  }

  for (const [file, lack] of lacks) recordLack(home, specs, file, lack);
  return held.filter((file) => file.status === "held" && !lacks.has(file));
}

/** A file that is sent again takes the place of one that still waits, as it would write over it in an inbox. */
function withoutResent(home: Home, files: FileRecord[]): FileRecord[] {
  const lastSent = new Map(files.filter(isSent).map(({ name, id }) => [nameKey(name), id]));
  const resent = files.filter((file) => waitsForRest(file) && file.id < (lastSent.get(nameKey(file.name)) ?? 0));
  for (const file of resent) quickTransaction(home, () => setStatus(home, file, "replaced", { reason: null }));
  return files.filter(({ status }) => status === "held");
}

/** The data file of a control file, or the control file of a data file that has no manifest of its own. */
async function missingPartner(home: Home, specs: Specs, file: FileRecord): Promise<string | null> {
  const role = file.sidecar === null ? sidecarRole(file.name, specs) : null;
  if (role === null) return null;
  if ("dataFile" in role) return `the data file ${role.dataFile}`;
  // One that cannot be read now has its fault told once its control file has come.
  const identity = await identifyDelivery(extractFileOf(home, file), specs, readSettingsOf(home)).catch(() => null);
  return identity?.extract ? null : `the control file ${role.sidecar}`;
}

function missingFrom(home: Home, set: FileSet<FileRecord>): string | null {
  // A late or corrected part joins the delivery that came before it.
  const isAddition = awaitedIn(set, ["done"]) !== null && earlierDelivery(home, set) !== undefined;
  const awaited = isAddition ? set.missing.checksum[0] : awaitedIn(set);
  if (awaited) return isAddition ? `the checksum file ${awaited}` : awaited;

  const mayGrow = isAddition || (isInParts(set) && statedParts(set) === undefined);
  const isQuiet = filesOf(set).every(({ arrivedAt }) => Date.parse(arrivedAt) + home.settings.stall <= Date.now());
  return mayGrow && !isQuiet ? "any more parts, until none has come for as long as the gateway's stall" : null;
}

/** The feed and date in its name go on record, so that a new feed does not begin with a later file meanwhile. */
function recordLack(home: Home, specs: Specs, file: FileRecord, lack: string): void {
  const named = file.entity === null && statedByName(extractFileOf(home, file), specs);
  if (named) quickTransaction(home, () => updateFile(home, file, { ...statedBy(named), manifest: null }));
  recordWait(home, file, `${WAITS}${lack}.`);
}

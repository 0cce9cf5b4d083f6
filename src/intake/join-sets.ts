// The files of one delivery are taken one by one. Here they become one record, and one folder that holds them all.
import { rmdirSync } from "node:fs";
import { dirname, isAbsolute, join, posix, relative } from "node:path";
import { transaction } from "../control/control.js";
import {
  filesWithStatus,
  forgetFile,
  hasEverLoaded,
  selectFiles,
  updateFile,
  type FileRecord,
} from "../control/files.js";
import { rememberJoined } from "../control/joined-files.js";
import { deleteListed, listForDeletion } from "../control/journal.js";
import { companionRole } from "../format/delivery/companions.js";
import { awaitedIn, fileSets, filesOf, isInParts, nameKey, statedParts } from "../format/delivery/sets.js";
import { takesSets, type FileSet, type Named } from "../format/delivery/sets.js";
import { noteNames } from "../format/erased/note.js";
import type { ExtractFile } from "../format/extract.js";
import { beside, matchName, specsByName } from "../format/names.js";
import { decryptedNames } from "../format/opening/folders.js";
import { originalsIn } from "../format/opening/opened.js";
import type { Home } from "../home/home.js";
import { specsOfOne, type Specs } from "../spec/entity-spec.js";
import { copyDurably } from "../system/disk.js";
import { linkOrCopy, placeFiles, removeTree, sizeOfTree } from "../system/file-tree.js";
import { listed } from "../values/words.js";
import { OF_FEED } from "./neighbours.js";
import { extractFileOf, heldPath, isAtHand, pathOf, SIDECAR } from "./places.js";
import { mayComeThrough } from "./recognise.js";
import { recordWait } from "./record-outcome.js";

/** The list of what is left to delete is written whole for each set, so it is kept short. */
const SETS_LISTED = 100;

/** Whether a held file may yet become one of several in a delivery. */
export const isLoose = (home: Home, record: FileRecord): boolean =>
  record.contents === null && record.bundle === null && !hasEverLoaded(home, record);

/** The last delivery for the same place, whose other parts a late or corrected part may join. */
export function earlierDelivery(home: Home, set: FileSet<Named>): FileRecord | undefined {
  if (!isInParts(set)) return undefined;
  const clause = `WHERE status IN ('loaded', 'quarantined', 'held') AND ${OF_FEED} AND date = ?
    AND sequence IS ? AND contents IS NOT NULL ORDER BY id DESC`;
  const { feed, slot, match } = set;
  // The parts of a full file and those of a delta never make one delivery.
  const found = selectFiles(home, clause, feed.entity, feed.source, slot.date, slot.sequence).find(
    ({ name }) => (matchName(name, match.spec) ?? match).isFull === match.isFull,
  );
  const isCutAlike = found && matchName(found.name, match.spec)?.parts === statedParts(set);
  return isCutAlike && isAtHand(home, found) ? found : undefined;
}

/** Returns the held files that are whole deliveries. The others wait for the rest of theirs. */
export async function joinSets(home: Home, specs: Specs, held: FileRecord[]): Promise<FileRecord[]> {
  if (!takesSets(specs)) return held;
  const entityOf = ({ name }: FileRecord) => (companionRole(name, specs) ?? specsByName(name, specs)[0])?.spec.entity;
  const loose = held.filter(
    (file) => isLoose(home, file) && isAtHand(home, file) && mayComeThrough(home, file, entityOf(file)),
  );
  const arriving = filesWithStatus(home, "arriving");
  const leftOut = new Set<FileRecord>();

  for (const files of withoutNamesakes(loose)) {
    const names = new Set(files.map(({ name }) => nameKey(name)));
    const { sets } = fileSets([...files, ...arriving.filter(({ name }) => !names.has(nameKey(name)))], specs);
    const waits = new Map(sets.map((set) => [set, awaitedBy(home, set)]));
    const stillWanted = new Set(sets.flatMap((set) => (waits.get(set) ? set.companions : [])));
    // One marker may stand for several deliveries. It goes in the same commit as the last of them, so no crash strands it.
    const lastSetOf = new Map(sets.flatMap((set) => set.companions.map((file) => [file, set])));
    for (const [at, set] of sets.entries()) {
      const awaited = waits.get(set);
      const spent = set.companions.filter((file) => lastSetOf.get(file) === set && !stillWanted.has(file));
      const members = filesOf(set).filter(({ status }) => status === "held");
      if (awaited) for (const file of members) recordWait(home, file, `It waits for ${awaited}.`);
      else await joinSet(home, specs, set, spent);
      for (const file of members) if (file.contents === null) leftOut.add(file);
      if ((at + 1) % SETS_LISTED === 0) deleteListed(home);
    }
    deleteListed(home);
  }
  return held.filter((file) => !leftOut.has(file));
}

/** A name may come again before the first of that name has been dealt with. Each group has it once. */
function withoutNamesakes(files: FileRecord[]): FileRecord[][] {
  const seen = new Map<string, number>();
  const groups: FileRecord[][] = [];
  for (const file of files) {
    const times = seen.get(nameKey(file.name)) ?? 0;
    seen.set(nameKey(file.name), times + 1);
    (groups[times] ??= []).push(file);
  }
  return groups;
}

function awaitedBy(home: Home, set: FileSet<FileRecord>): string | null {
  const arriving = filesOf(set).filter(({ status }) => status === "arriving");
  const lacks = isInParts(set) && !earlierDelivery(home, set) ? awaitedIn(set, ["done"]) : null;
  return lacks ?? (arriving.length > 0 ? `${listed(arriving.map(({ name }) => name))}, still in the inbox` : null);
}

/** `spent` are the checksums and markers that no other delivery needs. */
async function joinSet(home: Home, specs: Specs, set: FileSet<FileRecord>, spent: FileRecord[]): Promise<void> {
  const own = filesOf(set).flatMap((file) => [
    { name: file.name, path: pathOf(home, file)! },
    ...(file.sidecar
      ? [{ name: beside(file.name, posix.basename(file.sidecar)), path: pathOf(home, file, SIDECAR)! }]
      : []),
  ]);
  // An admin may edit a file in quarantine, so what comes from the archive is copied.
  const borrowed = filesToBorrow(home, set, own).map((file) => ({ ...file, put: copyDurably }));
  const files = [...own.map((file) => ({ ...file, put: linkOrCopy })), ...borrowed];
  const contents = files.map(({ name }) => name).sort();

  const [first, ...others] = set.data.map(({ file }) => file);
  const path = heldPath({ ...first!, contents });
  const folder = join(home.dir, path);
  removeTree(folder);
  await placeFiles(files.map(({ name, path, put }) => ({ from: path, to: within(folder, name), put })));
  for (const file of spent) removeFinishedFolder(specs, file);
  const place = isInParts(set) ? { ...set.feed, ...set.slot } : {};
  transaction(home, () => {
    rememberJoined(home, first!, filesOf(set));
    absorb(home, [...others, ...spent]);
    listForDeletion(home, placesOf(first!));
    updateFile(home, first!, { ...place, path, contents, sidecar: null, size: sizeOfTree(folder), reason: null });
  });
}

/** A folder whose marker has been taken is finished with. Left in its inbox, it would be listed for ever. */
function removeFinishedFolder(specs: Specs, { name, origin }: FileRecord): void {
  try {
    if (name.includes("/") && companionRole(name, specs)?.kind === "done") rmdirSync(dirname(origin));
  } catch {
    // It holds other files, or the share is read-only.
  }
}

function within(folder: string, name: string): string {
  const path = join(folder, name);
  const back = relative(folder, path);
  if (/^\.\.([\\/]|$)/.test(back) || isAbsolute(back)) throw new Error(`${name} cannot be the name of a file.`);
  return path;
}

const placesOf = ({ path, sidecar }: FileRecord) => (sidecar === null ? [path!] : [path!, path + SIDECAR]);

/** Forgets files whose bytes another record now holds. In the caller's transaction. */
export function absorb(home: Home, files: FileRecord[]): void {
  for (const file of files) forgetFile(home, file);
  listForDeletion(home, files.flatMap(placesOf));
}

/** The files of an earlier delivery that these parts do not take the place of. None if these are a whole new set. */
function filesToBorrow(home: Home, set: FileSet<FileRecord>, own: ExtractFile[]): ExtractFile[] {
  const earlier = earlierDelivery(home, set);
  if (!earlier) return [];
  const { spec } = set.match;
  const delivery = extractFileOf(home, earlier);
  const files = originalsIn(delivery);
  const { data = [] } = fileSets(files, specsOfOne(spec)).sets[0] ?? {};
  if (isWholeAgain(set, data[0])) return [];
  const numbers = new Set(set.data.map(({ part }) => part));
  const gone = [...own, ...data.filter(({ part }) => numbers.has(part)).map(({ file }) => file)];
  const names = new Set(gone.map(({ name }) => nameKey(name)));
  // What they were decrypted to comes with them, since their key may have been retired. So do the notes of erased copies.
  const staying = files.filter(({ name }) => !names.has(nameKey(name)));
  const along = new Set(staying.flatMap(({ name }) => [...decryptedNames(name), ...noteNames(name)]));
  return [...staying, ...delivery.contents!.filter(({ name }) => along.has(name))];
}

/**
 * Without `{parts}`, a new set has a marker of its own and starts with the same part. One part under its old name is
 * only a correction.
 */
function isWholeAgain(set: FileSet<FileRecord>, earlierFirst: FileSet<Named>["data"][number] | undefined): boolean {
  if (awaitedIn(set, ["done"]) !== null) return false;
  if (statedParts(set) !== undefined || !earlierFirst) return true;
  const { done } = set.match.spec.manifest!;
  const [first] = set.data;
  if (done === undefined || done.includes("{name}") || first!.part !== earlierFirst.part) return false;
  return set.data.length > 1 || first!.file.name !== earlierFirst.file.name;
}

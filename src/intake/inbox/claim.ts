// Takes files out of an inbox, in steps that can each be cut short:
//   1. the record says where the file will lie;
//   2. the file is set aside under a name of our own, so that a new drop of its name is another file;
//   3. it is copied into data/held, and the copy is checked;
//   4. the file that was set aside goes, and the record says `held`.
import { existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { quickTransaction, transaction } from "../../control/control.js";
import { filesWithStatus, updateFile, type FileRecord } from "../../control/files.js";
import { rememberTaken } from "../../control/left-in-inbox.js";
import { rememberCopyTaken } from "../../control/remote-files.js";
import type { Home } from "../../home/home.js";
import { copyDurably, digestOfFile, hasCode, syncFolder } from "../../system/disk.js";
import { heldPath, inboxOf, SIDECAR } from "../places.js";
import { signatureOf, type Arrival } from "./find.js";
import { statFile, withoutRenames, type FileStat } from "./signature.js";

export type RecordedArrival = Arrival & { record: FileRecord };

/**
 * A copy cuts the tie to a writer that still holds the file open. A large delivery that matches its hashes is spared that:
 * the load checks the hash again, and anything appended during the load is cut off afterwards.
 */
const COPIED_UP_TO_BYTES = 16 * 2 ** 20;

/** The file was written to or replaced while it was being taken. It is still arriving. */
class Changed extends Error {}

/** Returns, for each arrival, the error that kept it from being taken, if any did. */
export async function claim(home: Home, arrivals: RecordedArrival[]): Promise<unknown[]> {
  transaction(home, () => arrivals.forEach(({ record }) => updateFile(home, record, { path: heldPath(record) })));
  const results = await Promise.allSettled(arrivals.map((arrival) => bringHome(home, arrival)));
  await syncFolder(home.folders.held);
  quickTransaction(home, () => {
    arrivals.forEach(({ record }, index) => {
      if (results[index]!.status === "fulfilled") finishClaim(home, record);
      else if (!asidePaths(home, record, "").some(existsSync)) updateFile(home, record, { path: null });
    });
  });
  return results.map((result) =>
    result.status === "rejected" && !(result.reason instanceof Changed) ? result.reason : null,
  );
}

/** Finishes a claim that a crash cut short after its copy. Otherwise returns what had been set aside, if anything. */
export function resumeClaim(home: Home, record: FileRecord): Pick<Arrival, "file" | "sidecar"> | null {
  if (existsSync(join(home.dir, record.path!))) {
    quickTransaction(home, () => finishClaim(home, record));
    return null;
  }
  rmSync(join(home.dir, `${record.path}.part`), { force: true });
  const find = (ending: string) => asidePaths(home, record, ending).map(statFile).find(Boolean) ?? null;
  const file = find("");
  if (!file) return null;
  if (record.sidecar === null) return { file, sidecar: null };
  const sidecar = find(SIDECAR) ?? statFile(sidecarOrigin(record));
  return { file, sidecar: sidecar && { ...sidecar, name: record.sidecar } };
}

/** The names, in one inbox, of the files that a claim has begun to move. */
export function namesBeingTaken(home: Home, inbox: string): Set<string> {
  const hasMoved = (record: FileRecord) =>
    [join(home.dir, record.path!), ...asidePaths(home, record, "")].some(existsSync);
  const records = filesWithStatus(home, "arriving").filter(
    (record) => record.path !== null && inboxOf(record) === inbox && hasMoved(record),
  );
  return new Set(records.flatMap(({ name, sidecar }) => (sidecar === null ? [name] : [name, sidecar])));
}

const sidecarOrigin = ({ origin, sidecar }: FileRecord) => join(dirname(origin), basename(sidecar!));

/** In the home, or where that is on another device, hidden in the inbox. */
function asidePaths(home: Home, { key, origin }: FileRecord, ending: string): string[] {
  return [home.folders.held, dirname(origin)].map((folder) => join(folder, `.gateway-${key}${ending}`));
}

async function bringHome(home: Home, arrival: RecordedArrival): Promise<void> {
  const { record, deliveryBytes = arrival.file.size } = arrival;
  const path = join(home.dir, record.path!);
  const file = moveAside(arrival.file, asidePaths(home, record, ""));
  const sidecar = arrival.sidecar && {
    ...arrival.sidecar,
    ...moveAside(arrival.sidecar, asidePaths(home, record, SIDECAR)),
  };
  if (withoutRenames(signatureOf({ file, sidecar })) !== withoutRenames(signatureOf(arrival))) throw new Changed();

  const isHome = (file: FileStat) => dirname(file.path) === home.folders.held;
  const copy = (from: FileStat, to: string) => copyDurably(from.path, to, (part) => verify(from, part, isHome(from)));
  if (sidecar) await copy(sidecar, path + SIDECAR);

  const isProven = record.sighting!.state === "complete" && deliveryBytes > COPIED_UP_TO_BYTES && !file.linked;
  const isPastLimit = file.size > home.settings.limits.fileBytes;
  // Nobody else writes to what was fetched from a connection.
  if (isHome(file) && (isProven || isPastLimit || arrival.remote)) return renameSync(file.path, path);
  await copy(file, path).catch((error) => {
    // On a disk with no room for a copy, the file is still better held than left half taken.
    if (!isHome(file) || !hasCode(error, "ENOSPC", "EDQUOT", "EFBIG")) throw error;
    renameSync(file.path, path);
  });
}

/** A file on a read-only share stays where it is. */
function moveAside(file: FileStat, asides: string[]): FileStat {
  if (statFile(file.path)?.signature !== file.signature) throw new Changed();
  if (asides.includes(file.path)) return file;
  for (const aside of asides) {
    try {
      renameSync(file.path, aside);
    } catch (error) {
      if (hasCode(error, "EXDEV", "EROFS", "EACCES", "EPERM")) continue;
      throw hasCode(error, "ENOENT", "EBUSY") ? new Changed() : error;
    }
    const seen = statFile(aside);
    if (!seen) throw new Changed();
    return seen;
  }
  return file;
}

async function verify(original: FileStat, copy: string, isLocal: boolean): Promise<void> {
  const isEqual = isLocal || (await digestOfFile(original.path)) === (await digestOfFile(copy));
  if (statFile(original.path)?.signature !== original.signature) throw new Changed();
  if (!isEqual || statFile(copy)?.size !== original.size)
    throw new Error("Its copy differs from it. It will be tried again.");
}

function finishClaim(home: Home, record: FileRecord): void {
  const signatures = record.sighting!.signature.split(" ");
  const origins = record.sidecar === null ? [record.origin] : [record.origin, sidecarOrigin(record)];
  origins.forEach((origin, index) => {
    for (const aside of asidePaths(home, record, index === 0 ? "" : SIDECAR)) if (existsSync(aside)) rmSync(aside);
    if (statFile(origin)?.signature === signatures[index]) rememberTaken(home, origin, signatures[index]!);
    const name = index === 0 ? record.name : record.sidecar!;
    rememberCopyTaken(home, { folder: inboxOf(record), name }, withoutRenames(signatures[index]!));
  });
  updateFile(home, record, { status: "held", sighting: null, reason: null });
}

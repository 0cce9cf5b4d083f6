// A file that needs opening becomes a folder with its original and what that became. Needs the `load` lock.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { transaction } from "../control/control.js";
import { hasEverLoaded, updateFile, type FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { deleteListed, listForDeletion } from "../control/journal.js";
import type { ExtractFile } from "../format/extract.js";
import { CONVERTED, DECRYPTED, decryptedNames, isOpened } from "../format/opening/folders.js";
import { asContents, lacksOpening, OPENERS } from "../format/opening/openers.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { filesBelow, linkOrCopy, placeFiles, removeTree, sizeOfTree } from "../system/file-tree.js";
import type { Problem } from "../values/problem.js";
import { extractFileOf, heldPath, pathOf, SIDECAR } from "./places.js";
import { openingHomeOf } from "./reading.js";
import { loadFolderOf } from "./work-folder.js";

/** A pass reads its records anew, and may try each more than once. */
const openedInPass = new WeakSet<FileRecord>();

/** No program is run for a file that came through an inbox which its entity may not use. */
export interface Allowed {
  mayConvert: boolean;
}

const openersFor = ({ mayConvert }: Allowed) => OPENERS.filter(({ folder }) => mayConvert || folder !== CONVERTED);

function deliveryOf(home: Home, record: FileRecord): ExtractFile {
  const file = extractFileOf(home, record);
  return { ...file, contents: asContents(file, record.sidecar) };
}

/** Whether a file that has never loaded would be read as it came, though it is PGP or its spec names a converter. */
export async function isUnopened(home: Home, specs: Specs, record: FileRecord, allowed: Allowed): Promise<boolean> {
  if (hasEverLoaded(home, record)) return false;
  return lacksOpening(deliveryOf(home, record), specs, home.settings.limits, openersFor(allowed));
}

/**
 * A retry opens again, since the file, the converter or a key may have been mended. One that was tried and is still
 * held does not: its load may have committed, with just these bytes.
 */
function isRetried(home: Home, record: FileRecord): boolean {
  if (!record.contents?.some(isOpened) || openedInPass.has(record)) return false;
  // The try that is under way counts as a crash until it ends.
  const isUntried = record.reason === null && record.crashes <= 1 && findingsOf(home, record.id).problems.length === 0;
  return isUntried && !hasEverLoaded(home, record);
}

/** The shares of one delivery have the same bytes, so one opening serves them all. */
export async function openHeld(home: Home, specs: Specs, shares: FileRecord[], allowed: Allowed): Promise<Problem[]> {
  let isDue = isRetried(home, shares[0]!);
  for (const share of shares) isDue ||= await isUnopened(home, specs, share, allowed);
  if (!isDue) return [];

  const { openFiles } = await import("../format/opening/open-files.js");
  // If the converter cannot be run now, nothing older must be taken for its work.
  for (const share of shares) if (share.contents) await keep(home, share, [], [CONVERTED]);
  const delivery = deliveryOf(home, shares[0]!);
  const { opened, failure } = await openFiles(
    delivery,
    specs,
    openingHomeOf(home),
    loadFolderOf(home),
    openersFor(allowed),
  );

  const kept = opened.filter(({ name }) => !failure || !name.startsWith(CONVERTED));
  const decrypted = kept.flatMap(({ name }) => (name.startsWith(DECRYPTED) ? name.slice(DECRYPTED.length) : []));
  const outdated = [...decrypted, ...(failure?.folder === DECRYPTED ? [failure.name] : [])].flatMap(decryptedNames);
  for (const share of shares) if (kept.length > 0 || share.contents) await keep(home, share, kept, outdated);
  for (const { path } of opened) rmSync(path);
  openedInPass.add(shares[0]!);
  return failure ? [failure.problem] : [];
}

/** `outdated` are files and folders within the delivery's, which go first. */
async function keep(home: Home, record: FileRecord, opened: ExtractFile[], outdated: string[]): Promise<void> {
  const { contents, movingFrom, sidecar } = record;
  const path = contents ? record.path! : heldPath({ ...record, contents: [] });
  const folder = contents ? pathOf(home, record)! : join(home.dir, path);
  const files = contents ? opened : [...deliveryOf(home, record).contents!, ...opened];
  // Content goes before its signatures, so that a crash never leaves it without them.
  for (const name of contents ? outdated.toReversed() : [""]) removeTree(join(folder, name));
  await placeFiles(files.map((file) => ({ from: file.path, to: join(folder, file.name), put: linkOrCopy })));
  transaction(home, () => {
    const before = movingFrom ?? record.path!;
    if (!contents) listForDeletion(home, sidecar === null ? [before] : [before, before + SIDECAR]);
    const place = contents ? {} : { path, movingFrom: null, sidecar: null };
    updateFile(home, record, { ...place, contents: filesBelow(folder), size: sizeOfTree(folder), sound: null });
  });
  deleteListed(home);
}

// A file that needs a converter becomes a folder with its original and what that became. Needs the `load` lock.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { transaction } from "../control/control.js";
import { hasEverLoaded, updateFile, type FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { deleteListed, listForDeletion } from "../control/journal.js";
import { CONVERTED, convertingSpec, isConverted, originalsIn, readingConverted } from "../format/convert/converted.js";
import type { ExtractFile } from "../format/extract.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { filesBelow, linkOrCopy, placeFiles, removeTree, sizeOfTree } from "../system/file-tree.js";
import type { Problem } from "../values/problem.js";
import { extractFileOf, heldPath, pathOf } from "./places.js";
import { loadFolderOf } from "./work-folder.js";

/** A pass reads its records anew, and may try each more than once. */
const convertedInPass = new WeakSet<FileRecord>();

/** Whether a file that has never loaded would be read as it came, though its spec names a converter. */
export async function lacksConversion(home: Home, specs: Specs, record: FileRecord): Promise<boolean> {
  if (![...specs.entities.values()].some(({ convert }) => convert) || hasEverLoaded(home, record)) return false;
  for (const file of originalsIn(readingConverted(extractFileOf(home, record))))
    if (!file.originalPath && (await convertingSpec(file, specs, home.settings.limits))) return true;
  return false;
}

/**
 * A retry converts again, since the file or the converter may have been mended. One that was tried and is still held
 * does not: its load may have committed, with just these bytes.
 */
function isRetried(home: Home, record: FileRecord): boolean {
  if (!record.contents?.some((name) => isConverted({ name })) || convertedInPass.has(record)) return false;
  // The try that is under way counts as a crash until it ends.
  const isUntried = record.reason === null && record.crashes <= 1 && findingsOf(home, record.id).problems.length === 0;
  return isUntried && !hasEverLoaded(home, record);
}

/** The shares of one delivery have the same bytes, so one conversion serves them all. */
export async function convertHeld(home: Home, specs: Specs, shares: FileRecord[]): Promise<Problem[]> {
  let isDue = isRetried(home, shares[0]!);
  for (const share of shares) isDue ||= await lacksConversion(home, specs, share);
  if (!isDue) return [];

  const { convertDelivery } = await import("../format/convert/convert.js");
  // If the converter cannot be run now, nothing older must be taken for its work.
  for (const share of shares) if (share.contents) await keep(home, share, []);
  const { converted, problems } = await convertDelivery(
    extractFileOf(home, shares[0]!),
    specs,
    home,
    loadFolderOf(home),
  );
  for (const share of converted.length > 0 ? shares : []) await keep(home, share, converted);
  for (const { path } of converted) rmSync(path);
  convertedInPass.add(shares[0]!);
  return problems;
}

async function keep(home: Home, record: FileRecord, converted: ExtractFile[]): Promise<void> {
  const from = pathOf(home, record)!;
  const { contents, movingFrom } = record;
  const path = contents ? record.path! : heldPath({ ...record, contents: [] });
  const folder = contents ? from : join(home.dir, path);
  const files = contents ? converted : [{ name: record.name, path: from }, ...converted];
  removeTree(contents ? join(folder, CONVERTED) : folder);
  await placeFiles(files.map((file) => ({ from: file.path, to: join(folder, file.name), put: linkOrCopy })));
  transaction(home, () => {
    if (!contents) listForDeletion(home, [movingFrom ?? record.path!]);
    const place = contents ? {} : { path, movingFrom: null };
    updateFile(home, record, { ...place, contents: filesBelow(folder), size: sizeOfTree(folder), sound: null });
  });
  deleteListed(home);
}

// Makes a delivery's folder anew in the work folder, with copies in place of its data files, and then swaps it in.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { recordDecision } from "../../control/decisions.js";
import { recordCopy } from "../../control/erasures.js";
import { updateFile, type FileRecord } from "../../control/files.js";
import { listForDeletion } from "../../control/journal.js";
import { companionRole } from "../../format/delivery/companions.js";
import { openDelivery } from "../../format/delivery/records.js";
import { writeCopy } from "../../format/erased/write-copy.js";
import type { ExtractFile } from "../../format/extract.js";
import { MEND_LOG, mendLogOf, type MendLog } from "../../format/mend/log.js";
import { isOpened } from "../../format/opening/folders.js";
import { asContents } from "../../format/opening/openers.js";
import type { Home } from "../../home/home.js";
import { extractFileOf, heldPath, REPORT, SIDECAR, storedName } from "../../intake/places.js";
import { isSidecar } from "../../intake/sidecars.js";
import { loadFolderOf } from "../../intake/work-folder.js";
import { specsOfOne } from "../../spec/entity-spec.js";
import { copyDurably, syncFile, syncFolder } from "../../system/disk.js";
import { filesBelow, relativeName, removeTree, sizeOfTree } from "../../system/file-tree.js";
import type { Decider } from "../named.js";
import type { RepairContext } from "../plan.js";
import { settingsToErase, type SearchedFile } from "./search-file.js";

export interface Rewritten {
  record: FileRecord;
  /** Of each copy's note, and of them all. */
  digests: string[];
  digest: string;
}

/** Under its record's key, a folder outlasts the clearing of the work folder once the record points to it. */
const draftOf = (home: Home, { key }: FileRecord) => join(loadFolderOf(home), key);

export async function draftCopies(context: RepairContext, searched: SearchedFile): Promise<Rewritten> {
  const { home, specs } = context;
  const { record, spec, parts, isProved } = searched;
  const folder = draftOf(home, record);
  removeTree(folder);
  const stored = extractFileOf(home, record);
  const contents = asContents(stored, record.sidecar);

  const digests: string[] = [];
  for (const { extract, isUnmatched } of parts!) {
    const { path, originalPath = path } = extract.file;
    const { name } = contents.find((file) => file.path === originalPath)!;
    const records = await openDelivery(extract, settingsToErase(context));
    const writing = writeCopy(records, extract, { folder, name, isUnmatched, isProved });
    digests.push(await writing.finally(records.close));
  }

  const log = mendLogOf(stored);
  const holdsNoRows = ({ name, path }: ExtractFile) =>
    path === stored.sidecarPath ||
    name === log?.single?.sidecar ||
    [specs, specsOfOne(spec!)].some((among) => {
      const original = name.replace(isOpened(name) ? /^[^/]*\// : /^/, "");
      return isSidecar(original, among) || companionRole(original, among);
    });
  for (const file of contents) {
    const to = join(folder, file.name);
    if (existsSync(to) || (isOpened(file.name) && !holdsNoRows(file))) continue;
    mkdirSync(dirname(to), { recursive: true });
    if (holdsNoRows(file)) await copyDurably(file.path, to);
    // A file that a mend took the place of keeps only its name, by which its delivery is known.
    else writeFileSync(to, file.name === MEND_LOG ? JSON.stringify(applied(log!)) : "");
    await Promise.all([syncFile(to), syncFolder(dirname(to))]);
  }
  await Promise.all([syncFolder(folder), syncFolder(dirname(folder))]);
  return { record, digests, digest: createHash("sha256").update(digests.join()).digest("hex") };
}

/** The copies have the corrections in them. Who made each, and why, stays. */
function applied(log: MendLog): MendLog {
  const steps = log.steps.map((step) =>
    step.kind === "cells" ? { ...step, cells: [] } : step.kind === "rejects" ? { ...step, leftOut: {} } : step,
  );
  return { ...log, steps };
}

/** In the caller's transaction. `deleteListed` and `finishMoves` then do the rest, as the next command would. */
export function swapIn(home: Home, { record, digests }: Rewritten, by: Decider): void {
  const draft = draftOf(home, record);
  const contents = filesBelow(draft);
  for (const digest of digests) recordCopy(home, digest);
  recordDecision(home, { ...by, action: "erase", subject: record.name, fileId: record.id });
  listForDeletion(home, [record.path!, record.path + SIDECAR, record.path + REPORT]);
  const place = { path: freePlace(home, record, contents), movingFrom: relativeName(home.dir, draft) };
  updateFile(home, record, { ...place, contents, sidecar: null, size: sizeOfTree(draft) });
}

/** Never the old place, so that deleting that can be done twice. */
function freePlace(home: Home, record: FileRecord, contents: string[]): string {
  const { path, key, status } = record;
  const start = (status === "held" ? heldPath(record) : path!.replace(`${key}-`, "")).slice(
    0,
    -storedName(record).length,
  );
  const places = ["", `${key}-`].map((extra) => start + extra + storedName({ ...record, contents }));
  return places.find((place) => place !== path && !existsSync(join(home.dir, place)))!;
}

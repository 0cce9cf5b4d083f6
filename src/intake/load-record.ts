import { statSync } from "node:fs";
import { truncate } from "node:fs/promises";
import { quickTransaction } from "../control/control.js";
import { wasMended } from "../control/decisions.js";
import { updateFile, type FileRecord } from "../control/files.js";
import type { Database } from "../db/database.js";
import { dataFilesOf } from "../format/delivery/records.js";
import type { Extract } from "../format/extract.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import type { LoadContext } from "../load/context.js";
import { deliveryOf, type LoadRequest, type Outcome } from "../load/delivery.js";
import { loadDelivery } from "../load/load-delivery.js";
import type { Specs } from "../spec/entity-spec.js";
import { copyDurably, syncFile } from "../system/disk.js";
import { sizeOfTree } from "../system/file-tree.js";
import { lastLoad } from "../warehouse/loads.js";
import type { Target } from "../warehouse/target.js";
import { earlierFile, lastNumberGiven, unfinishedBefore } from "./neighbours.js";
import { pathOf } from "./places.js";
import { digestOf, readSettingsOf } from "./reading.js";
import { loadFolderOf } from "./work-folder.js";

/** One entity's share of a delivery that has been taken. */
export interface Share {
  record: FileRecord;
  extract: Extract;
}

/** Judges a delivery, and loads it if it is good and next in its feeds. Needs the `load` lock. */
export async function loadRecords(
  home: Home,
  specs: Specs,
  target: Target,
  shares: Share[],
  { onProgress, readAhead }: Pick<LoadRequest, "onProgress"> & Pick<LoadContext, "readAhead">,
): Promise<Outcome[]> {
  const requests: LoadRequest[] = [];
  for (const { record, extract } of shares) {
    const request = await requestFor(home, target.db, extract, record);
    // Not the size on record: an admin may have mended the file in quarantine.
    const [size, { sequence }] = [sizeOfTree(pathOf(home, record)!), request.delivery];
    if (size !== record.size || sequence !== record.sequence)
      quickTransaction(home, () => updateFile(home, record, { size, sequence }));
    const soundDigest = record.sound?.spec === digestOf(extract.spec) ? record.sound.body : undefined;
    requests.push({ ...request, soundDigest, onProgress });
  }
  const hashed = shares
    .flatMap(({ extract }) => dataFilesOf(extract))
    .filter(({ manifest: { hash } }) => hash && hash.kind !== "sum")
    .map(({ file: { path } }) => ({ path, size: statSync(path).size }));
  const outcomes = await loadDelivery(target, requests, { ...loadContextOf(home, specs), readAhead });
  if (outcomes.some(({ status }) => status === "loaded"))
    for (const { path, size } of hashed) await cutOffLateBytes(path, size);
  return outcomes;
}

/** A delivery with what its home knows of its place in the order. One that has no number of its own is given the next. */
export async function requestFor(
  home: Home,
  db: Database,
  found: Extract,
  record: Pick<FileRecord, "key" | "waived" | "replay">,
): Promise<LoadRequest> {
  const { manifest, spec, hasLoadedBefore } = found;
  const needsNumber = manifest.isByArrival && manifest.sequence === null && !hasLoadedBefore;
  const extract = needsNumber
    ? { ...found, manifest: { ...manifest, sequence: await nextNumber(home, db, found) } }
    : found;
  // The correction of a first file is a later arrival, and must not wait for the file that it corrects.
  const placed = { ...manifest, replay: record.replay, ...(manifest.isByArrival && { sequence: null }) };
  return {
    delivery: deliveryOf(extract, record),
    today: todayIn(home),
    earlierFile: earlierFile(home, placed),
    unfinished: spec.sequence === "daily" ? unfinishedBefore(home, manifest) : undefined,
  };
}

/** Another home may have loaded files of the same date. */
async function nextNumber(home: Home, db: Database, { manifest }: Extract): Promise<number> {
  const last = await lastLoad(db, manifest);
  return Math.max(lastNumberGiven(home, manifest), (last?.date === manifest.date && last.sequence) || 0) + 1;
}

export function loadContextOf(home: Home, specs: Specs): LoadContext {
  return {
    specs,
    read: readSettingsOf(home),
    workFolder: loadFolderOf(home),
    wasMended: (key) => wasMended(home, key),
  };
}

/** A large file is taken by renaming, which does not stop a writer that still holds it open. A copy does. */
async function cutOffLateBytes(path: string, size: number): Promise<void> {
  if (statSync(path).size <= size) return;
  await copyDurably(path, path, async (copy) => {
    await truncate(copy, size);
    await syncFile(copy);
  });
}

import { statSync } from "node:fs";
import { truncate } from "node:fs/promises";
import { quickTransaction } from "../control/control.js";
import { updateFile, type FileRecord } from "../control/files.js";
import type { Extract } from "../format/extract.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import type { LoadContext } from "../load/context.js";
import { deliveryOf, type LoadRequest, type Outcome } from "../load/delivery.js";
import { loadDelivery } from "../load/load-delivery.js";
import type { Specs } from "../spec/entity-spec.js";
import { copyDurably, syncFile } from "../system/disk.js";
import type { Target } from "../warehouse/target.js";
import { earlierFile } from "./neighbours.js";
import { digestOf, readSettingsOf } from "./reading.js";
import { loadFolderOf } from "./work-folder.js";

/** Judges a file that has been taken, and loads it if it is good and next in its feed. Needs the `load` lock. */
export async function loadRecord(
  home: Home,
  specs: Specs,
  target: Target,
  record: FileRecord,
  { extract, onProgress }: Pick<LoadRequest, "onProgress"> & { extract: Extract },
): Promise<Outcome> {
  const { file, spec, manifest } = extract;
  const { hash } = manifest;
  // Not the size on record: an admin may have mended the file in quarantine.
  const { size } = statSync(file.path);
  if (size !== record.size) quickTransaction(home, () => updateFile(home, record, { size }));
  const request = {
    delivery: deliveryOf(extract, record),
    today: todayIn(home),
    earlierFile: earlierFile(home, record),
    soundDigest: record.sound?.spec === digestOf(spec) ? record.sound.body : undefined,
    onProgress,
  };
  const outcome = await loadDelivery(target, request, loadContextOf(home, specs));
  if (outcome.status === "loaded" && hash && hash.kind !== "sum") await cutOffLateBytes(file.path, size);
  return outcome;
}

export function loadContextOf(home: Home, specs: Specs): LoadContext {
  return { specs, read: readSettingsOf(home), workFolder: loadFolderOf(home) };
}

/** A large file is taken by renaming, which does not stop a writer that still holds it open. A copy does. */
async function cutOffLateBytes(path: string, size: number): Promise<void> {
  if (statSync(path).size <= size) return;
  await copyDurably(path, path, async (copy) => {
    await truncate(copy, size);
    await syncFile(copy);
  });
}

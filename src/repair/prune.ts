// Deletes old archived files. Their records, and their rows in the target, stay.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { lastLoadedFile, selectFiles, updateFile, type FileRecord } from "../control/files.js";
import { deleteListed, listForDeletion } from "../control/journal.js";
import type { Home } from "../home/home.js";
import { checkUpToDate } from "../intake/home-target.js";
import { SIDECAR } from "../intake/places.js";
import { feedKey } from "../intake/queue.js";
import type { IsoDate } from "../values/column-type.js";
import { pendingRewoundFiles } from "./decide.js";
import type { Decider } from "./named.js";
import { loadedFiles, type RepairContext } from "./plan.js";

/** The archived files dated before a date, and those of them that a feed still needs. */
export async function planPrune({ home, db }: RepairContext, before: IsoDate) {
  const clause = "WHERE path LIKE 'archive/%' AND movingFrom IS NULL AND coalesce(date, substr(arrivedAt, 1, 10)) < ?";
  const old = selectFiles(home, `${clause} ORDER BY id`, before);
  const needed = new Set(pendingRewoundFiles(home).map(({ id }) => id));
  const loaded = new Map(old.filter(({ status }) => status === "loaded").map((file) => [feedKey(file), file]));
  for (const { entity, source } of loaded.values()) {
    // A restored target catches up from these very files.
    await checkUpToDate(home, db, { entity: entity!, source });
    // The import table is written from the last file, after a crash or a repair. A date's files load again together.
    const feed = { entity: entity!, source };
    for (const { id } of loadedFiles(home, feed, lastLoadedFile(home, feed)!.date!)) needed.add(id);
  }
  return { files: old.filter(({ id }) => !needed.has(id)), kept: old.filter(({ id }) => needed.has(id)) };
}

/** Needs the `load` lock. */
export function pruneFiles(home: Home, files: FileRecord[], before: IsoDate, by: Decider): void {
  const paths = files.flatMap(({ path, sidecar }) => (sidecar === null ? [path!] : [path!, path + SIDECAR]));
  transaction(home, () => {
    for (const record of files) updateFile(home, record, { path: null });
    recordDecision(home, { ...by, action: "prune", subject: `--before ${before}`, fileId: null });
    listForDeletion(home, paths);
  });
  deleteListed(home);
}

// One repair, from the top: plan it, replay its files into a scratch database, commit the result, and file away.
// Until that commit nothing has changed, so a file that would not load simply stops the repair.
import { join } from "node:path";
import { clearPendingFindings, type JournalledRepair } from "../control/journal.js";
import type { Progress } from "../intake/load-held.js";
import { loadFolderOf } from "../intake/work-folder.js";
import { withScratch } from "../load/scratch.js";
import { commitRepair } from "./commit.js";
import { compareErasures } from "./erase/erase.js";
import { fileAway } from "./finish.js";
import type { Decider } from "./named.js";
import { checkAllAtHand, checkImportFiles } from "./needed-files.js";
import { OutOfDate, tokenOf, type Plan, type Planner, type RepairSession } from "./plan.js";
import { replayPlan, type Replay } from "./replay.js";

export interface RepairOptions {
  by: Decider;
  /** That of the plan that the admin was shown. */
  token?: string;
  /** Go ahead even if a file would not load again. It and the files behind it are then held. */
  force?: boolean;
  /** Raised if the repair commits. */
  alertsFor?(plan: Plan): JournalledRepair["alerts"];
  onProgress?(progress: Progress): void;
}

/** Needs the `load` lock. Returns the ids of the files whose records it changed. */
export async function applyRepair(
  { home, specs, target }: RepairSession,
  planner: Planner,
  options: RepairOptions,
): Promise<{ plan: Plan; fileIds: number[] }> {
  const context = { home, specs, db: target.db };
  await compareErasures(context);
  const plan = await planner(context);
  if (options.token !== undefined && options.token !== tokenOf(plan)) throw new OutOfDate();
  if (plan.feeds.length + plan.remade.length === 0) return { plan, fileIds: [] };
  checkAllAtHand(home, plan);

  // A forced replay that has split a bundle starts again without any of it.
  const heldBack = new Set<string | null>();
  let entry: JournalledRepair | undefined;
  while (!entry) {
    clearPendingFindings(home);
    entry = await withScratch(join(loadFolderOf(home), "replay"), async (scratch) => {
      const replay = await replayPlan(context, scratch, plan, { ...options, heldBack });
      for (const bundle of replay.split) heldBack.add(bundle);
      if (replay.split.length > 0) return undefined;
      await checkImportFiles(context, plan, replay.feeds);
      const entry = journalEntry(plan, replay, options);
      await commitRepair({ home, specs, target }, { plan, planner, replay, scratch, entry });
      return entry;
    });
  }
  fileAway(home, entry);
  return { plan, fileIds: entry.files.map(({ id }) => id) };
}

function journalEntry(plan: Plan, { loaded, leftOver }: Replay, { by, alertsFor }: RepairOptions): JournalledRepair {
  const { action, subject, feeds, remade, newcomers, unchanged = [] } = plan;
  const newIds = new Map(loaded.map(({ key, loadId }) => [key, loadId]));
  const [newcomer] = newcomers;
  const replayed = new Set([...loaded, ...leftOver].map(({ id }) => id));
  const undone = feeds.flatMap(({ files }) => files).filter(({ id }) => !replayed.has(id));
  return {
    cuts: feeds.map(({ entity, source, from, loads }) => ({
      entity,
      source,
      from,
      loadIds: loads.map(({ id }) => id),
    })),
    remade,
    firstLoad: loaded[0] && { id: loaded[0].loadId, fileKey: loaded[0].key },
    files: [
      ...undone.map(({ id }) => ({ id, status: newcomer ? ("replaced" as const) : ("rewound" as const) })),
      ...loaded,
      ...leftOver.map(({ id }, place) => ({ id, status: "held" as const, replay: place + 1 })),
    ],
    replacementIds: action === "replace" ? newcomers.map(({ record }) => record.id) : undefined,
    renumbered: unchanged.flatMap(({ entity, source, date, id, fileKey }) =>
      newIds.has(fileKey) ? { entity, source, date, loadId: id, newId: newIds.get(fileKey)! } : [],
    ),
    decision: { ...by, action, subject: newcomer?.record.name ?? subject, fileId: newcomer?.record.id ?? null },
    alerts: alertsFor?.(plan),
  };
}

// A repair's one transaction on the target: take the undone versions out, and put the replayed ones in, each once.
import { isDeepStrictEqual } from "node:util";
import sql from "sql-template-tag";
import { transaction } from "../control/control.js";
import { writeJournal, type JournalledRepair } from "../control/journal.js";
import type { Database } from "../db/database.js";
import { bindTarget } from "../intake/home-target.js";
import { lockParents } from "../load/lookups.js";
import { writerFor } from "../load/writers/writer-for.js";
import type { Scratch } from "../load/writers/writer.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { VersionId } from "../values/fingerprint.js";
import { addVersions, closeVersions } from "../warehouse/apply.js";
import { copyPack } from "../warehouse/baseline.js";
import { copyRows } from "../warehouse/copy-rows.js";
import { explainDbError } from "../warehouse/error-advice.js";
import { ofSource, versionsTable } from "../warehouse/layout.js";
import { firstRowIdOf } from "../warehouse/lines.js";
import { openedBy, readLoads, recordSpec } from "../warehouse/loads.js";
import { lastMintedId, setLastMintedId } from "../warehouse/mint-ids.js";
import { IDS, LOADS, OF_A_LOAD } from "../warehouse/own-tables.js";
import { applyShape, planShape, readShape } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import { emptyTables, lockAlteredTables, retireLoad, undoVersions } from "../warehouse/undo.js";
import { entitiesOf, forgetUnlessCommitted, lockEntities, writeImports } from "./finish.js";
import {
  OutOfDate,
  replayedSpecs,
  tokenOf,
  type FeedPlan,
  type Plan,
  type Planner,
  type RepairSession,
} from "./plan.js";
import { readPremises, replayedFeeds } from "./replay-history.js";
import type { Replay } from "./replay.js";
import { restoreSkips } from "./restore-skips.js";

interface Prepared {
  plan: Plan;
  planner: Planner;
  replay: Replay;
  scratch: Scratch;
  entry: JournalledRepair;
}

export async function commitRepair(
  { home, specs, target }: RepairSession,
  { plan, planner, replay, scratch, entry }: Prepared,
): Promise<void> {
  const { db } = target;
  const context = { home, specs, db };
  try {
    await db.begin();
    await lockEntities(db, entry);
    await lockParents(db, replayedFeeds(context, plan), specs);
    // Another home may have loaded while the files were replayed.
    const isSamePlan = tokenOf(await planner(context)) === tokenOf(plan);
    if (!isSamePlan || !isDeepStrictEqual(await readPremises(context, plan), replay.premises)) throw new OutOfDate();

    await lockAlteredTables(db, replayedSpecs(specs, plan));
    await undoLoads(db, plan);
    for (const entity of entitiesOf(entry)) await restoreSkips(home, db, entity);
    if (entry.firstLoad) await addReplayedLoads(target, scratch, replayedSpecs(specs, plan), plan, entry.firstLoad.id);

    transaction(home, () => {
      bindTarget(home, target);
      writeJournal(home, { undoing: entry });
    });
    await writerFor(target).commitWithImports((session) => writeImports({ home, specs, target }, session, entry));
  } catch (error) {
    await db.rollback();
    // If the target cannot say whether it has committed, the journal stays, and the next command asks again.
    await forgetUnlessCommitted(home, db).catch(() => {});
    const explained = explainDbError(db.dialect, error);
    throw explained
      ? new Error(`"gateway ${plan.action} ${plan.subject}" failed: ${explained}`, { cause: error })
      : error;
  }
}

async function undoLoads(db: Database, { feeds, remade, newcomers }: Plan): Promise<void> {
  const replaced = new Set(newcomers.flatMap(({ replaces }) => replaces.map(({ id }) => id)));
  for (const feed of feeds) {
    for (const { id } of feed.loads) await retireLoad(db, id, replaced.has(id) ? "replaced" : "rewound");
    const isRemade = remade.some(({ entity }) => entity === feed.entity);
    if (feed.loads.length > 0 && !isRemade) await undoVersions(db, feed, feed.loads);
  }
  for (const spec of remade) await emptyTables(db, "ods", spec);
}

/** Everything in the scratch database from `firstId` on is the replay's. */
async function addReplayedLoads(target: Target, scratch: Scratch, specs: EntitySpec[], plan: Plan, firstId: number) {
  const { db } = target;
  const isNew = sql`id >= ${firstId} and status = 'loaded'`;
  for (const spec of specs)
    await applyShape(db, await planShape(db, "ods", spec, await readShape(db, "ods", spec.entity)));

  for (const spec of specs) {
    const { entity } = spec;
    const feeds = plan.feeds.filter((feed) => feed.entity === entity);
    const loads = await readLoads(scratch.db, sql`entity = ${entity} and ${isNew}`);
    const count = loads.reduce((sum, load) => sum + openedBy(load), 0);
    const rowsBefore = feeds.reduce((sum, { kept }) => sum + (kept?.currentRows ?? 0), 0);

    for (const feed of feeds) await closeKeptVersions(db, scratch.db, spec, feed, firstId);
    await addVersions(db, spec, { count, rowsBefore }, () =>
      writerFor(target).copyVersions(scratch, spec, firstId, count),
    );
    for (const source of new Set(loads.map((load) => load.source))) await copyPack(scratch.db, db, { entity, source });
    if (spec.id) await setLastMintedId(db, entity, await lastMintedId(scratch.db, entity));
    await recordSpec(db, spec);
  }
  await copyRows(scratch.db, db, IDS, sql`1 = 1`);
  for (const table of OF_A_LOAD) await copyRows(scratch.db, db, table, sql`1 = 1`);
  await copyRows(scratch.db, db, LOADS, isNew);
}

/** Ends the versions from before the repair that the replayed loads ended. */
async function closeKeptVersions(db: Database, scratch: Database, spec: EntitySpec, feed: FeedPlan, firstId: number) {
  if (spec.mode === "append" || !feed.kept) return;
  const ended = sql`select _valid_to, _load_id, _line from ${scratch.dialect.table(versionsTable(spec))}
    where _row < ${firstRowIdOf(firstId)} and ${ofSource(feed.source)} and _valid_to > ${feed.kept.date} order by _valid_to, _row`;
  for await (const { rows } of scratch.stream(ended)) {
    for (const date of new Set(rows.map(([validTo]) => validTo!))) {
      const versions = rows.flatMap(([to, id, line]): VersionId[] => (to === date ? [[Number(id), Number(line)]] : []));
      await closeVersions(db, spec, date, [versions]);
    }
  }
}

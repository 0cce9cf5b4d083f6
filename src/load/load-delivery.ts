// One delivery, in one transaction: lock, order, judge, write, commit.
import type { Database } from "../db/database.js";
import { feedName } from "../values/feed.js";
import { explainDbError } from "../warehouse/error-advice.js";
import { recordedProblems } from "../warehouse/lines.js";
import { loadOfFile, nextLoadId, type Load } from "../warehouse/loads.js";
import { lockFeed, lockShape, makeTables, planShape, readShape } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import { checkOrder } from "./check-order.js";
import type { LoadContext } from "./context.js";
import type { LoadRequest, Outcome } from "./delivery.js";
import { targetHistory, type AcceptedLoad, type History } from "./history.js";
import { judgeLoad } from "./judge-load.js";
import { lockParents } from "./lookups.js";
import { catchUpImport } from "./restore-import.js";
import { writerFor } from "./writers/writer-for.js";

/** Where an accepted load goes. */
interface Destination {
  nextLoadId(): Promise<number>;
  commit(load: AcceptedLoad): Promise<void>;
}

/** The steps that loads, the replays of repairs and dry runs have in common. A dry run has no destination. */
export async function applyDelivery(
  history: History,
  request: LoadRequest,
  destination: Destination | null,
  context: LoadContext,
): Promise<Outcome> {
  const outOfOrder = await checkOrder(history.db, request, context);
  if (outOfOrder) return outOfOrder;

  const loadId = destination && (await destination.nextLoadId());
  const { outcome, accepted, close } = await judgeLoad(history, request, { loadId }, context);
  try {
    if (accepted) {
      request.onProgress?.("writing", 0);
      await destination!.commit(accepted);
    }
    return outcome;
  } finally {
    close();
  }
}

/**
 * Loads a delivery into the target, whole or not at all. If a crash came after its commit, this reports that load.
 * It throws only for a spec that must wait or a fault of the surroundings, never for a bad file.
 */
export async function loadDelivery(target: Target, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { db } = target;
  const { delivery } = request;
  const { spec, file } = delivery.extract;
  try {
    await makeTables(target, spec);
    await db.begin();
    await lockParents(db, [{ spec, source: delivery.source }], context.specs);
    const shapePlan = await lockShape(db, "ods", spec);
    await lockFeed(db, delivery, "exclusive");

    const committed = await loadOfFile(db, delivery.key);
    const destination: Destination = {
      nextLoadId: () => nextLoadId(db),
      commit: (load) => writerFor(target).commitLoad(load, shapePlan, file),
    };
    const outcome = committed
      ? await outcomeOf(db, committed, context)
      : await applyDelivery(targetHistory(db), request, destination, context);

    if (committed || outcome.status === "duplicate") await catchUpImport(target, delivery, outcome.loadId!, context);
    return outcome;
  } catch (error) {
    const explained = explainDbError(db.dialect, error);
    throw explained ? new Error(`The load of ${feedName(delivery)} failed: ${explained}`, { cause: error }) : error;
  } finally {
    await db.rollback();
  }
}

/** What `loadDelivery` would return. Nothing is changed. */
export async function dryRun(db: Database, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { spec } = request.delivery.extract;
  // This throws where the tables cannot follow the spec.
  await planShape(db, "ods", spec, await readShape(db, "ods", spec.entity));
  return applyDelivery(targetHistory(db), request, null, context);
}

async function outcomeOf(db: Database, { id, counts, bodyDigest }: Load, { read }: LoadContext): Promise<Outcome> {
  const problems = await recordedProblems(db, id, read.limits.problems);
  return { ...problems, counts, header: null, records: counts.received, bodyDigest, status: "loaded", loadId: id };
}

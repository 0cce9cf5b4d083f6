// One delivery, in one transaction: lock; then for each entity, parents first: order, judge, review, write; then commit.
import type { Database } from "../db/database.js";
import { bytesOf } from "../format/delivery/records.js";
import { feedName } from "../values/feed.js";
import { inItsPart } from "../values/part-lines.js";
import { explainDbError } from "../warehouse/error-advice.js";
import { recordedProblems } from "../warehouse/lines.js";
import { loadOfFile, nextLoadId, type Load } from "../warehouse/loads.js";
import { partsOf } from "../warehouse/parts.js";
import { recordedWarnings } from "../warehouse/profiles.js";
import { lockFeed, lockShape, makeTables, planShape, readShape, type ShapePlan } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import { checkOrder } from "./check-order.js";
import type { LoadContext } from "./context.js";
import type { LoadRequest, Outcome } from "./delivery.js";
import { targetHistory, type AcceptedLoad, type History } from "./history.js";
import { judgeLoad, type JudgedLoad } from "./judge-load.js";
import { lockParents } from "./lookups.js";
import { catchUpImport } from "./restore-import.js";
import { allOrNone, asNew, orderOfShares, stopsOthers } from "./shares.js";
import { reviewLoad, withProblems } from "./unusual/review.js";
import { writerFor } from "./writers/writer-for.js";

/** Where an accepted load goes. */
interface Destination {
  nextLoadId(): Promise<number>;
  write(load: AcceptedLoad): Promise<void>;
}

/**
 * The steps that loads, the replays of repairs and dry runs have in common. A dry run has no destination.
 * The caller must close the result.
 */
export async function applyDelivery(
  history: History,
  request: LoadRequest,
  destination: Destination | null,
  context: LoadContext,
): Promise<Pick<JudgedLoad, "outcome" | "close">> {
  const outOfOrder = await checkOrder(history.db, request, context);
  if (outOfOrder) return { outcome: outOfOrder, close() {} };

  // A dry run needs the rows too, to tell what is unusual about them.
  const loadId = destination ? await destination.nextLoadId() : 0;
  const judged = await judgeLoad(history, request, { loadId }, context);
  try {
    const { outcome, accepted, close } = await reviewLoad(history, request.delivery, judged, context);
    if (!destination) return { outcome: { ...outcome, loadId: null }, close };
    if (accepted) {
      request.onProgress?.("writing", 0);
      await destination.write(accepted);
    }
    return { outcome, close };
  } catch (error) {
    judged.close();
    throw error;
  }
}

/**
 * Loads a delivery into the target, whole or not at all. `shares` has a request for each entity, parents first, and the
 * result an outcome for each. If a crash came after the commit, this reports those loads.
 * It throws only for a spec that must wait or a fault of the surroundings, never for a bad file.
 */
export async function loadDelivery(target: Target, shares: LoadRequest[], context: LoadContext): Promise<Outcome[]> {
  const { db } = target;
  try {
    for (const { delivery } of shares) await makeTables(target, delivery.extract.spec);
    await db.begin();
    const shapePlans: ShapePlan[] = [];
    const committed: (Outcome | null)[] = [];
    for (const { delivery } of shares) {
      const { spec } = delivery.extract;
      await lockParents(db, [{ spec, source: delivery.source }], context.specs);
      shapePlans.push(await lockShape(db, "ods", spec));
      await lockFeed(db, delivery, "exclusive");
      const load = await loadOfFile(db, delivery.key);
      committed.push(load && (await outcomeOf(db, load, context)));
    }

    const known = await orderOfShares(db, shares, committed, context);
    const outcomes = known.some(stopsOthers)
      ? allOrNone(shares, known, committed)
      : await loadShares(target, asNew(shares), { known, committed, shapePlans }, context);
    await db.rollback();

    for (const [at, { status, loadId }] of outcomes.entries())
      if (committed[at] || status === "duplicate") await catchUpImport(target, shares[at]!.delivery, loadId!, context);
    return outcomes;
  } catch (error) {
    const explained = explainDbError(db.dialect, error);
    const feeds = shares.map(({ delivery }) => feedName(delivery)).join(", ");
    throw explained ? new Error(`The load of ${feeds} failed: ${explained}`, { cause: error }) : error;
  } finally {
    await db.rollback();
  }
}

/** Writes each share whose outcome is not yet known, and commits unless one of them cannot load. */
async function loadShares(
  target: Target,
  shares: LoadRequest[],
  { known, committed, shapePlans }: Record<"known" | "committed", (Outcome | null)[]> & { shapePlans: ShapePlan[] },
  context: LoadContext,
): Promise<Outcome[]> {
  const { db } = target;
  const outcomes = [...known];
  const writer = writerFor(target).startDelivery(bytesOf(shares[0]!.delivery.extract));
  const applied: Awaited<ReturnType<typeof applyDelivery>>[] = [];
  try {
    for (const [at, request] of shares.entries()) {
      if (known[at]) continue;
      const destination: Destination = {
        nextLoadId: () => nextLoadId(db),
        write: (load) => writer.write(load, shapePlans[at]!),
      };
      applied.push(await applyDelivery(targetHistory(db), request, destination, context));
      outcomes[at] = applied.at(-1)!.outcome;
      if (stopsOthers(outcomes[at])) return allOrNone(shares, outcomes, committed);
    }
    if (applied.some(({ outcome }) => outcome.status === "loaded")) await writer.commit();
    return outcomes as Outcome[];
  } finally {
    await writer.end().finally(() => applied.forEach(({ close }) => close()));
  }
}

/** What `loadDelivery` would return for one entity's share. Nothing is changed. */
export async function dryRun(db: Database, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { spec } = request.delivery.extract;
  // This throws where the tables cannot follow the spec.
  await planShape(db, "ods", spec, await readShape(db, "ods", spec.entity));
  const { outcome, close } = await applyDelivery(targetHistory(db), request, null, context);
  close();
  return outcome;
}

async function outcomeOf(db: Database, load: Load, { read }: LoadContext): Promise<Outcome> {
  const { id, counts, bodyDigest, sequence } = load;
  const { problems, groups } = await recordedProblems(db, id, read.limits.problems);
  const parts = await partsOf(db, load);
  const findings = { problems: problems.map((each) => inItsPart(parts, each)), groups, counts, bodyDigest };
  const outcome: Outcome = {
    ...findings,
    header: null,
    records: counts.received,
    status: "loaded",
    loadId: id,
    sequence,
  };
  return withProblems(outcome, await recordedWarnings(db, id));
}

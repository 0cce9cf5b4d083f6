// A parent's file may come after its dependants have loaded past its date. They then load again by themselves, so that
// the order of arrival leaves no mark on the tables. Needs the `load` lock.
import { isDeepStrictEqual } from "node:util";
import { endCauses, raiseAlerts, type NewAlert } from "../control/alerts.js";
import { quickTransaction } from "../control/control.js";
import { staleExports } from "../control/exports.js";
import { parentCheckOf, saveParentCheck, type ParentCheck, type StaleFeed } from "../control/stale-feeds.js";
import type { Home } from "../home/home.js";
import { loadContextOf } from "../intake/load-record.js";
import { MOST_CRASHES } from "../intake/neighbours.js";
import { extractFileOf } from "../intake/places.js";
import { digestOf } from "../intake/reading.js";
import { ArchiveFault, differsWithLateParents } from "../load/rejudge.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { givesSameRows } from "../spec/spec-change.js";
import { addDays } from "../values/dates.js";
import { UsageError } from "../values/errors.js";
import { feedName } from "../values/feed.js";
import { plural } from "../values/words.js";
import { specOfLoad, type Load } from "../warehouse/loads.js";
import { ChangedByHand } from "../warehouse/undo.js";
import { applyRepair, type RepairOptions } from "./apply.js";
import { byFeed, overtakenLoads, parentPositions, type Overtaken } from "./late-parents.js";
import { copyOf } from "./needed-files.js";
import {
  checkTables,
  digest,
  fileOfLoad,
  OutOfDate,
  planFeeds,
  type Plan,
  type RepairContext,
  type RepairSession,
} from "./plan.js";

type Listener = Pick<RepairOptions, "onProgress"> & { onLoadedAgain(fileIds: number[]): void };

export async function reloadDependants(session: RepairSession, spec: EntitySpec, listener: Listener): Promise<void> {
  const { home, specs, target } = session;
  const check = parentCheckOf(home, spec.entity);
  const parents = await parentPositions(target.db, spec, specs);
  if (isDeepStrictEqual(parents, check.parents) && check.stale.length === 0) return;
  const overtaken = await overtakenLoads(target.db, spec, specs, check.parents);
  if (overtaken.length === 0) return conclude(home, spec, { parents, stale: [] });

  const loads = overtaken.map(({ load }) => [load.id, copyOf(home, load) !== undefined]);
  const staleDigest = digest([parents, loads, digestOf(specs)]);
  if (staleDigest === check.staleDigest) return;

  // A reload that kills the process must not be tried for ever. So it counts as a crash until it has ended otherwise.
  const { crashes = 0 } = check;
  saveParentCheck(home, spec.entity, { ...check, crashes: crashes + 1 });
  const stale: StaleFeed[] = [];
  try {
    for (const ofFeed of byFeed(overtaken)) {
      const left = crashes < MOST_CRASHES ? await reloadFeed(session, ofFeed, listener) : ofFeed[0];
      if (left) stale.push(staleFeedOf(session, left));
    }
  } finally {
    saveParentCheck(home, spec.entity, check);
  }
  conclude(home, spec, stale.length > 0 ? { parents: check.parents, stale, staleDigest } : { parents, stale });
}

/** A stale feed has one alert, which lasts until the feed is mended. */
function conclude(home: Home, { entity }: EntitySpec, check: ParentCheck): void {
  const alerts = check.stale.map((feed): NewAlert => ({
    kind: "stale",
    subject: entity,
    cause: feedName(feed),
    text: feed.text,
  }));
  quickTransaction(home, () => {
    saveParentCheck(home, entity, check);
    raiseAlerts(home, alerts);
    endCauses(
      home,
      "stale",
      entity,
      alerts.map(({ cause }) => cause),
    );
  });
}

/**
 * Loads a feed again from the first load whose rows would change. A load whose file is gone, or whose spec has changed,
 * stays as it is, and later ones are still mended. Returns the first load that is left stale.
 */
async function reloadFeed(
  session: RepairSession,
  overtaken: Overtaken[],
  listener: Listener,
): Promise<Overtaken | undefined> {
  const { home, specs, target } = session;
  let stale: Overtaken | undefined;
  for (const each of overtaken) {
    const { load, late } = each;
    const record = copyOf(home, load);
    const isSpecChanged = hasSpecChanged(specs, each.ranUnder);
    if (!record) stale ??= each;
    if (!record || (stale && isSpecChanged)) continue;
    try {
      if (!(await differsWithLateParents(target.db, load, extractFileOf(home, record), loadContextOf(home, specs))))
        continue;
      if (isSpecChanged) {
        stale = each;
        continue;
      }
      const { fileIds } = await applyRepair(session, (context) => planReload(context, load), {
        by: { who: "gateway", reason: `${late.file}, ${feedName(late)} for ${late.date}, came after it had loaded` },
        alertsFor: (plan) => staleExportAlerts(home, plan, each),
        onProgress: listener.onProgress,
      });
      listener.onLoadedAgain(fileIds);
      return stale;
    } catch (error) {
      if (isLasting(error)) return stale ?? each;
      throw error;
    }
  }
  return stale;
}

const isLasting = (error: unknown) =>
  !(error instanceof OutOfDate) && [ArchiveFault, ChangedByHand, UsageError].some((kind) => error instanceof kind);

/** Only an admin's repair may apply a changed spec to rows that have loaded. */
function hasSpecChanged({ entities }: Specs, ranUnder: EntitySpec): boolean {
  return !givesSameRows(ranUnder, entities.get(ranUnder.entity)!);
}

async function planReload(context: RepairContext, { entity, source, date }: Load): Promise<Plan> {
  const feeds = await planFeeds(context, [{ entity, source, from: date }]);
  await checkTables(context, feeds);
  for (const specDigest of new Set(feeds.flatMap(({ loads }) => loads.map((load) => load.specDigest)))) {
    const ranUnder = (await specOfLoad(context.db, { specDigest }))!;
    if (hasSpecChanged(context.specs, ranUnder)) throw new UsageError(`${ranUnder.file} has changed.`);
  }
  return { action: "reload", subject: `${feedName({ entity, source })} ${date}`, feeds, remade: [], newcomers: [] };
}

function staleExportAlerts(home: Home, { feeds }: Plan, { late }: Overtaken): NewAlert[] {
  return feeds.flatMap((feed) => {
    const exports = staleExports(home, feed, addDays(feed.from, -1));
    if (exports.length === 0) return [];
    const subject = feedName(feed);
    const text =
      `${subject} has loaded again from ${feed.from}, because ${feedName(late)}'s file for ${late.date} came late. ` +
      `That leaves ${plural(exports.length, "export")} stale. Export ${subject} again, from ${exports[0]!.date} on.`;
    return { kind: "export-stale", subject, cause: `${subject} ${late.id}`, text };
  });
}

function staleFeedOf({ home, specs }: RepairSession, { load, ranUnder, late }: Overtaken): StaleFeed {
  const { entity, source, date } = load;
  const rebuild = `gateway rebuild ${entity}`;
  const inTheWay = hasSpecChanged(specs, ranUnder)
    ? `Its spec has changed since, so it was left alone. This loads all of its files under today's spec: ${rebuild}`
    : `It could not load again by itself. This does that, under today's specs, or says what is in the way: ${rebuild}`;
  const remedy = !fileOfLoad(home, load)
    ? `Another home keeps its files. Run this there: ${rebuild}`
    : copyOf(home, load)
      ? inTheWay
      : `${load.file} is no longer in the archive. Put the files back and run "${rebuild}", ` +
        `or have them sent again after "gateway rewind ${feedName(load)} ${addDays(date, -1)}".`;
  const cause = `${feedName(late)}'s file for ${late.date} came after it had loaded`;
  return { entity, source, from: date, text: `${feedName(load)} is stale from ${date}: ${cause}. ${remedy}` };
}

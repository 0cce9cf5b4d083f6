// Makes a scratch database stand for the target as it would be without a repair's undone loads. It is given the ledger,
// the looked-up columns of each parent that is itself replayed, and the keys and digests of the rows that the files meet.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { History } from "../load/history.js";
import { parentFeeds } from "../load/lookups.js";
import { shapeScratch } from "../load/scratch.js";
import { feedsOfSpec, type EntitySpec } from "../spec/entity-spec.js";
import { distinctFeeds, feedName, type Feed } from "../values/feed.js";
import { copyRows } from "../warehouse/copy-rows.js";
import { copyKeptVersions } from "../warehouse/kept-versions.js";
import type { Key } from "../warehouse/keys.js";
import { inForce, lastLoad } from "../warehouse/loads.js";
import { lastMintedId, setLastMintedId } from "../warehouse/mint-ids.js";
import { LOADS, SKIPPED_NUMBERS, SKIPS } from "../warehouse/own-tables.js";
import { inTransaction } from "../warehouse/statements.js";
import { retireLoad } from "../warehouse/undo.js";
import { replayedSpecs, type Plan, type RepairContext } from "./plan.js";
import { restoreSkips } from "./restore-skips.js";

/** Past this many keys, a feed's current rows are fetched all at once, so that the list of keys stays small. */
const MOST_KEYS_FETCHED = 200_000;

/** The last load of each feed that the replay looks up, and the last id that each of its entities had minted. */
export type Premises = Record<string, number | undefined>;

export async function readPremises(context: RepairContext, plan: Plan): Promise<Premises> {
  const premises: Premises = {};
  for (const feed of parentsIn(context, plan)) premises[feedName(feed)] = (await lastLoad(context.db, feed))?.id;
  for (const { entity } of replayedSpecs(context.specs, plan).filter((spec) => spec.id))
    premises[`ids ${entity}`] = await lastMintedId(context.db, entity);
  return premises;
}

/** Each feed that the replayed files can name, with its spec. A remade entity may have gained sources. */
export function replayedFeeds({ specs }: RepairContext, plan: Plan) {
  return replayedSpecs(specs, plan).flatMap((spec) => {
    const feeds = isRemade(plan, spec) ? feedsOfSpec(spec) : plan.feeds.filter(({ entity }) => entity === spec.entity);
    return feeds.map(({ entity, source }) => ({ spec, entity, source }));
  });
}

const isRemade = ({ remade }: Plan, { entity }: EntitySpec) => remade.some((spec) => spec.entity === entity);

function parentsIn(context: RepairContext, plan: Plan): Feed[] {
  return distinctFeeds(
    replayedFeeds(context, plan).flatMap(({ spec, source }) => parentFeeds(spec, source, context.specs)),
  );
}

export async function replayHistory(context: RepairContext, scratch: Database, plan: Plan) {
  const { db } = context;
  const premises = await readPremises(context, plan);
  const specs = new Map(replayedSpecs(context.specs, plan).map((spec) => [spec.entity, spec]));
  const cuts = new Map(plan.feeds.map((feed) => [feedName(feed), feed.from]));
  const lookups = [...specs.values()].flatMap((spec) => spec.lookups);
  for (const spec of specs.values())
    await shapeScratch(scratch, spec, { isLookedUp: lookups.some(({ entity }) => entity === spec.entity) });
  await inTransaction(scratch, () => copyLedger(context, scratch, plan));

  /** The feeds whose current rows are all in the scratch database. */
  const complete = new Set<string>();
  for (const spec of specs.values()) {
    const reads = lookups.filter(({ entity }) => entity === spec.entity).map((lookup) => lookup.reads);
    if (reads.length === 0 || isRemade(plan, spec)) continue;
    for (const feed of feedsOfSpec(spec)) {
      await copyKeptVersions(db, scratch, spec, feed, cuts.get(feedName(feed)), { reads: reads.flat() });
      complete.add(feedName(feed));
    }
  }

  // Fetching a key reads all of its closed versions, so none is fetched twice.
  const fetched = new Set<string>();

  async function fetchCurrent(feed: Feed, wanted: Key[] | null): Promise<void> {
    const [spec, name] = [specs.get(feed.entity)!, feedName(feed)];
    if (isRemade(plan, spec) || complete.has(name)) return;
    const idOf = (key: Key) => JSON.stringify([name, key]);
    const keys = wanted && fetched.size < MOST_KEYS_FETCHED ? wanted.filter((key) => !fetched.has(idOf(key))) : null;
    if (keys?.length === 0) return;
    await copyKeptVersions(db, scratch, spec, feed, cuts.get(name), { keys });
    if (keys === null) complete.add(name);
    else for (const key of keys) fetched.add(idOf(key));
  }

  const holderOf = (entity: string) => (specs.has(entity) ? scratch : db);
  const kept = new Map(plan.feeds.map((feed) => [feedName(feed), feed.kept && { db, load: feed.kept }]));
  const history: History = {
    db: scratch,
    isScratch: true,
    targetDialect: db.dialect,
    earlierIds: db,
    holderOf,
    keptOf: (feed) => kept.get(feedName(feed)) ?? null,
    fetchCurrent,
  };
  return { history, premises };
}

async function copyLedger(context: RepairContext, scratch: Database, plan: Plan): Promise<void> {
  const { home, db } = context;
  const feeds = distinctFeeds([...replayedFeeds(context, plan), ...parentsIn(context, plan)]);
  for (const feed of feeds) await copyRows(db, scratch, LOADS, inForce(feed));
  for (const { id } of plan.feeds.flatMap(({ loads }) => loads)) await retireLoad(scratch, id, "rewound");
  for (const entity of new Set(feeds.map((feed) => feed.entity))) {
    for (const table of [SKIPS, SKIPPED_NUMBERS]) await copyRows(db, scratch, table, sql`entity = ${entity}`);
    await restoreSkips(home, scratch, entity);
    await setLastMintedId(scratch, entity, await lastMintedId(db, entity));
  }
}

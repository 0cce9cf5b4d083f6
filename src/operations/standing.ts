// Where every feed stands, given how far each has come. `status` and the page differ only in how they learn that.
import { hasPassed } from "../calendar/deadline.js";
import { nextOwed, type Owed } from "../calendar/lateness.js";
import { isAfterEnd, nextAwaited, type Position } from "../calendar/position.js";
import { statement } from "../control/control.js";
import type { FileStatus } from "../control/files.js";
import { skipsOf } from "../control/skips.js";
import { staleFeed, type StaleFeed } from "../control/stale-feeds.js";
import { nowIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { faultOf, type Fault } from "../intake/fault.js";
import { checkUpToDate, withReader } from "../intake/home-target.js";
import { feedsOfSpec, type Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Feed } from "../values/feed.js";
import { compareSlots } from "../values/slot.js";
import { lastLoad } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { awaitedByFeeds, type Awaited } from "./awaited.js";
import { idsIn, waitingSets } from "./waiting-sets.js";

export interface Reached extends Position {
  /** The number of the last load, where the feed has several a date. */
  lastSequence?: number | null;
}

/** A delivery counts once, however many of its files have come. */
export type Waiting = Record<"arriving" | "held" | "quarantined", number>;

export interface Standing extends Feed, Waiting {
  feed: string;
  position: Reached;
  next: IsoDate | null;
  /** Null where the feed cannot be late. */
  owed: Owed | null;
  late: boolean;
  /** Its spec's `end` has come, and it owes nothing. */
  ended: boolean;
  /** Set where a parent's file came late, and the feed could not load again. */
  stale: StaleFeed | null;
  /** Oldest first. */
  awaited: Awaited[];
}

/** By the feeds' names. */
export type Positions = Map<string, Reached>;

const NO_FILES: Waiting = { arriving: 0, held: 0, quarantined: 0 };

/** `strays` counts the files that belong to no feed with a sound spec. */
export function standingAt(home: Home, specs: Specs, positions: Positions, sets = waitingSets(home, specs)) {
  const now = nowIn(home);
  const feeds = new Map<string, Standing>();
  for (const each of feedsOf(specs)) {
    const feed = feedName(each);
    const spec = specs.entities.get(each.entity)!;
    const position = positions.get(feed) ?? { last: null, skips: [] };
    const next = nextAwaited(spec, position);
    const owed = nextOwed(spec, position);
    const late = owed !== null && hasPassed(owed.by, now);
    const isOver = isAfterEnd(spec, now.date) || (spec.end !== undefined && (position.last ?? "") >= spec.end);
    const ended = isOver && next === null && owed === null;
    const stale = staleFeed(home, each) ?? null;
    feeds.set(feed, { ...each, feed, position, next, owed, late, ended, stale, awaited: [], ...NO_FILES });
  }
  const strays = { ...NO_FILES };
  const sql = `SELECT status, entity, source, count(*) AS count FROM files
    WHERE status IN ('arriving', 'held', 'quarantined') AND id NOT IN (SELECT value FROM json_each(?))
    GROUP BY status, entity, source`;
  const counted = statement<Feed & { status: FileStatus; count: number }>(home, sql).all(JSON.stringify(idsIn(sets)));
  for (const row of [...counted, ...sets.map(({ first }) => ({ ...first, count: 1 }))])
    (feeds.get(feedName(row)) ?? strays)[row.status as keyof Waiting] += row.count;
  for (const awaited of awaitedByFeeds(home, specs, sets)) feeds.get(feedName(awaited))?.awaited.push(awaited);
  return { feeds: [...feeds.values()], strays };
}

export function feedsOf(specs: Specs): Feed[] {
  const byName = [...specs.entities.values()].sort((a, b) => (a.entity < b.entity ? -1 : 1));
  return byName.flatMap(feedsOfSpec);
}

/** By the home's own records, which know nothing of another home's loads and skips. */
export function ownPositions(home: Home, specs: Specs): Positions {
  const positions: Positions = new Map();
  for (const feed of feedsOf(specs)) positions.set(feedName(feed), { ...ownLastLoad(home, feed), skips: [] });
  for (const entity of specs.entities.keys())
    for (const skip of skipsOf(home, entity))
      positions.get(feedName(skip))?.skips.push({ from: skip.from, to: skip.to });
  return positions;
}

function ownLastLoad(home: Home, { entity, source }: Feed): Omit<Reached, "skips"> {
  const sql = `SELECT date AS last, sequence AS lastSequence FROM files
    WHERE status = 'loaded' AND entity = ? AND source IS ? ORDER BY date DESC, sequence DESC LIMIT 1`;
  return statement<Omit<Reached, "skips">>(home, sql).get(entity, source) ?? { last: null };
}

export function isFurther(a: Partial<Reached> | undefined, b: Partial<Reached> | undefined): boolean {
  const slotOf = (of: Partial<Reached> = {}) => ({ date: of.last ?? "", sequence: of.lastSequence });
  return compareSlots(slotOf(a), slotOf(b)) > 0;
}

/** Adds a fault for each feed in which the target is behind the home. */
export function targetPositions(home: Home, specs: Specs, faults: Fault[]): Promise<Positions> {
  return withReader(home, async (db) => {
    if (!db) return new Map();
    const positions: Positions = new Map((await readPositions(db)).map((position) => [feedName(position), position]));
    for (const feed of feedsOf(specs)) {
      const position = positions.get(feedName(feed));
      const load = position?.last && specs.entities.get(feed.entity)!.sequence ? await lastLoad(db, feed) : null;
      if (load) Object.assign(position!, { last: load.date, lastSequence: load.sequence });
      const seemsBehind = isFurther(ownLastLoad(home, feed), position);
      if (seemsBehind) await checkUpToDate(home, db, feed).catch((error) => faults.push(faultOf(error)));
    }
    return positions;
  });
}

// Where every feed stands, given how far each has come. `status` and the page differ only in how they learn that.
import { hasPassed } from "../calendar/deadline.js";
import { nextOwed, type Owed } from "../calendar/lateness.js";
import { nextExpected, type Position } from "../calendar/position.js";
import { statement } from "../control/control.js";
import { skipsOf } from "../control/skips.js";
import { staleFeed, type StaleFeed } from "../control/stale-feeds.js";
import { nowIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { faultOf, type Fault } from "../intake/fault.js";
import { checkUpToDate, withReader } from "../intake/home-target.js";
import { feedsOfSpec, type Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Feed } from "../values/feed.js";
import { readPositions } from "../warehouse/positions.js";

export type Waiting = Record<"arriving" | "held" | "quarantined", number>;

export interface Standing extends Feed, Waiting {
  feed: string;
  position: Position;
  next: IsoDate | null;
  /** Null where the feed cannot be late. */
  owed: Owed | null;
  late: boolean;
  /** Set where a parent's file came late, and the feed could not load again. */
  stale: StaleFeed | null;
}

/** By the feeds' names. */
export type Positions = Map<string, Position>;

const NO_FILES: Waiting = { arriving: 0, held: 0, quarantined: 0 };

/** `strays` counts the files that belong to no feed with a sound spec. */
export function standingAt(home: Home, specs: Specs, positions: Positions): { feeds: Standing[]; strays: Waiting } {
  const now = nowIn(home);
  const feeds = new Map<string, Standing>();
  for (const each of feedsOf(specs)) {
    const feed = feedName(each);
    const spec = specs.entities.get(each.entity)!;
    const position = positions.get(feed) ?? { last: null, skips: [] };
    const next = nextExpected(spec.calendar, spec.start, position);
    const owed = nextOwed(spec, position);
    const late = owed !== null && hasPassed(owed.by, now);
    feeds.set(feed, { ...each, feed, position, next, owed, late, stale: staleFeed(home, each) ?? null, ...NO_FILES });
  }
  const strays = { ...NO_FILES };
  const sql = `SELECT status, entity, source, count(*) AS count FROM files
    WHERE status IN ('arriving', 'held', 'quarantined') GROUP BY status, entity, source`;
  for (const row of statement<Feed & { status: keyof Waiting; count: number }>(home, sql).all())
    (feeds.get(feedName(row)) ?? strays)[row.status] += row.count;
  return { feeds: [...feeds.values()], strays };
}

export function feedsOf(specs: Specs): Feed[] {
  const byName = [...specs.entities.values()].sort((a, b) => (a.entity < b.entity ? -1 : 1));
  return byName.flatMap(feedsOfSpec);
}

/** By the home's own records, which know nothing of another home's loads and skips. */
export function ownPositions(home: Home, specs: Specs): Positions {
  const positions: Positions = new Map();
  for (const feed of feedsOf(specs)) positions.set(feedName(feed), { last: ownLastDate(home, feed), skips: [] });
  for (const entity of specs.entities.keys())
    for (const skip of skipsOf(home, entity))
      positions.get(feedName(skip))?.skips.push({ from: skip.from, to: skip.to });
  return positions;
}

function ownLastDate(home: Home, { entity, source }: Feed): IsoDate | null {
  const sql = "SELECT max(date) AS last FROM files WHERE status = 'loaded' AND entity = ? AND source IS ?";
  return statement<{ last: IsoDate | null }>(home, sql).get(entity, source)!.last;
}

/** Adds a fault for each feed in which the target is behind the home. */
export function targetPositions(home: Home, specs: Specs, faults: Fault[]): Promise<Positions> {
  return withReader(home, async (db) => {
    if (!db) return new Map();
    const positions = new Map((await readPositions(db)).map((position) => [feedName(position), position]));
    for (const feed of feedsOf(specs)) {
      const seemsBehind = (positions.get(feedName(feed))?.last ?? "") < (ownLastDate(home, feed) ?? "");
      if (seemsBehind) await checkUpToDate(home, db, feed).catch((error) => faults.push(faultOf(error)));
    }
    return positions;
  });
}

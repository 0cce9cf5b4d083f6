// Where every feed stands. It takes no lock, and answers from the home's own records while the target is down.
import { opendir } from "node:fs/promises";
import { isLate } from "../calendar/lateness.js";
import { nextExpected, type Position } from "../calendar/position.js";
import { statement } from "../control/control.js";
import { nowIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { faultOf, inboxError, specFaults, type Fault } from "../intake/fault.js";
import { checkUpToDate, withReader } from "../intake/home-target.js";
import { feedsOfSpec, type Specs } from "../spec/entity-spec.js";
import { readSpecsRemembering } from "../spec/read-remembered.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Feed } from "../values/feed.js";
import { readPositions } from "../warehouse/positions.js";

export interface FeedStatus {
  /** Null, like `entity`, for the files that belong to no feed with a sound spec. */
  feed: string | null;
  entity: string | null;
  source: string | null;
  lastDate: IsoDate | null;
  nextExpected: IsoDate | null;
  late: boolean;
  arriving: number;
  held: number;
  quarantined: number;
}

export interface Status {
  feeds: FeedStatus[];
  /** False where the target could not be asked, and the dates are from the home's own records. */
  fromTarget: boolean;
  faults: Fault[];
}

type Waiting = "arriving" | "held" | "quarantined";

export async function status(home: Home, specs = readSpecsRemembering(home.dir, home.settings)): Promise<Status> {
  const faults = specFaults(specs);
  let fromTarget = true;
  const positions = await targetPositions(home, specs, faults).catch((error) => {
    fromTarget = false;
    faults.push(faultOf(error));
    return new Map(feedsOf(specs).map((feed) => [feedName(feed), { last: ownLastDate(home, feed), skips: [] }]));
  });
  for (const { path } of home.settings.inboxes) {
    await opendir(path).then(
      (folder) => folder.close(),
      (error) => faults.push(faultOf(inboxError(path, error))),
    );
  }

  const now = nowIn(home);
  const feeds = new Map<string | null, FeedStatus>();
  for (const feed of feedsOf(specs)) {
    const name = feedName(feed);
    const { calendar, start, due } = specs.entities.get(feed.entity)!;
    const position = positions.get(name) ?? { last: null, skips: [] };
    const next = nextExpected(calendar, start, position);
    const late = next !== null && isLate(calendar, due, next, now);
    feeds.set(name, { feed: name, ...feed, lastDate: position.last, nextExpected: next, late, ...NO_FILES });
  }
  countWaitingFiles(home, feeds);
  return { feeds: [...feeds.values()], fromTarget, faults };
}

const NO_FILES = { arriving: 0, held: 0, quarantined: 0 };
const NO_FEED = { feed: null, entity: null, source: null, lastDate: null, nextExpected: null, late: false };

export function feedsOf(specs: Specs): Feed[] {
  const byName = [...specs.entities.values()].sort((a, b) => (a.entity < b.entity ? -1 : 1));
  return byName.flatMap(feedsOfSpec);
}

export function ownLastDate(home: Home, { entity, source }: Feed): IsoDate | null {
  const sql = "SELECT max(date) AS last FROM files WHERE status = 'loaded' AND entity = ? AND source IS ?";
  return statement<{ last: IsoDate | null }>(home, sql).get(entity, source)!.last;
}

export function targetPositions(home: Home, specs: Specs, faults: Fault[]): Promise<Map<string, Position>> {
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

function countWaitingFiles(home: Home, feeds: Map<string | null, FeedStatus>): void {
  const rows = statement<Feed & { status: Waiting; count: number }>(
    home,
    `SELECT status, entity, source, count(*) AS count FROM files
     WHERE status IN ('arriving', 'held', 'quarantined') GROUP BY status, entity, source`,
  ).all();
  for (const row of rows) {
    const name = feeds.has(feedName(row)) ? feedName(row) : null;
    if (!feeds.has(name)) feeds.set(name, { ...NO_FEED, ...NO_FILES });
    feeds.get(name)![row.status] += row.count;
  }
}

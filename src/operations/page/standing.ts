// Where every feed stands, from the home's own records and what the target last said. It never waits for the target.
import { isLate } from "../../calendar/lateness.js";
import { nextExpected, type Position } from "../../calendar/position.js";
import { statement } from "../../control/control.js";
import { skipsOf } from "../../control/skips.js";
import { nowIn } from "../../home/clock.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { feedName } from "../../values/feed.js";
import type { Configuration } from "../serve/service.js";
import { feedsOf, ownLastDate, targetPositions } from "../status.js";

/** What only the target knows. A feed's `last` is set only where another home has taken it further than this one. */
export interface FromTarget {
  positions: Map<string, Position>;
  faults: Fault[];
}

export async function askTarget({ home, specs }: Configuration): Promise<FromTarget> {
  const found: FromTarget = { positions: new Map(), faults: [] };
  // Read before and after, so that a load or a rewind in between is not taken for another home's.
  const before = new Map(feedsOf(specs).map((feed) => [feed, ownLastDate(home, feed) ?? ""]));
  const positions = await targetPositions(home, specs, found.faults).catch(
    (error) => void found.faults.push(faultOf(error)),
  );
  for (const [feed, own] of before) {
    const { last = null, skips = [] } = positions?.get(feedName(feed)) ?? {};
    const isAhead = last !== null && last > own && last > (ownLastDate(home, feed) ?? "");
    found.positions.set(feedName(feed), { last: isAhead ? last : null, skips });
  }
  return found;
}

export type Standing = ReturnType<typeof standingOf>[number];

export function standingOf({ home, specs }: Configuration, { positions }: FromTarget) {
  const now = nowIn(home);
  const ownSkips = new Map([...specs.entities.keys()].map((entity) => [entity, skipsOf(home, entity)]));
  const waiting = new Map<string, number>();
  const sql = `SELECT status, entity, source, count(*) AS count FROM files
    WHERE status IN ('arriving', 'held', 'quarantined') GROUP BY status, entity, source`;
  for (const row of statement<{ status: string; entity: string; source: string; count: number }>(home, sql).all())
    waiting.set(`${row.status} ${feedName(row)}`, row.count);

  return feedsOf(specs).map((each) => {
    const feed = feedName(each);
    const { calendar, start, due } = specs.entities.get(each.entity)!;
    const known = positions.get(feed);
    const last = [known?.last, ownLastDate(home, each)].filter(Boolean).sort().at(-1) ?? null;
    const skips = [
      ...(known?.skips ?? []),
      ...ownSkips.get(each.entity)!.filter(({ source }) => source === each.source),
    ];
    const position: Position = { last, skips: skips.map(({ from, to }) => ({ from, to })) };
    const next = nextExpected(calendar, start, position);
    const count = (status: string) => waiting.get(`${status} ${feed}`) ?? 0;
    return {
      ...{ ...each, feed, position, next, late: next !== null && isLate(calendar, due, next, now) },
      ...{ arriving: count("arriving"), held: count("held"), quarantined: count("quarantined") },
    };
  });
}

export function fileCounts({ home }: Configuration, statuses: readonly string[]): Record<string, number> {
  const count = statement<{ count: number }>(home, "SELECT count(*) AS count FROM files WHERE status = ?");
  return Object.fromEntries(statuses.map((status) => [status, count.get(status)!.count]));
}

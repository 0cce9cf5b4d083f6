// Where every feed stands, from the home's own records and what the target last said. It never waits for the target.
import { statement } from "../../control/control.js";
import { includesDate } from "../../values/date-range.js";
import type { Configuration } from "../serve/service.js";
import { ownPositions, standingAt, type Standing as FeedStanding } from "../standing.js";
import type { PageConfiguration } from "./viewer.js";

export interface Standing extends FeedStanding {
  /** A source that has loaded nothing while others have. Without a `start` it waits for no date, so it is never late. */
  neverSent: boolean;
}

export function standingOf({ home, specs, target }: PageConfiguration): Standing[] {
  const positions = ownPositions(home, specs);
  for (const [feed, own] of positions) {
    const { last = null, skips = [] } = target.positions.get(feed) ?? {};
    if ((last ?? "") > (own.last ?? "")) own.last = last;
    own.skips = [...new Map([...own.skips, ...skips].map((skip) => [`${skip.from} ${skip.to}`, skip])).values()];
  }
  const { feeds } = standingAt(home, specs, positions);
  const furthest = new Map<string, string>();
  for (const { entity, position } of feeds)
    if ((position.last ?? "") > (furthest.get(entity) ?? "")) furthest.set(entity, position.last!);
  return feeds.map((feed) => {
    const { last, skips } = feed.position;
    const others = furthest.get(feed.entity);
    return { ...feed, neverSent: !last && !feed.next && others !== undefined && !includesDate(skips, others) };
  });
}

export function byEntity(feeds: Standing[]) {
  const entities = [...new Set(feeds.map(({ entity }) => entity))];
  return entities.map((entity) => ({ entity, feeds: feeds.filter((feed) => feed.entity === entity) }));
}

export function fileCounts({ home }: Configuration, statuses: readonly string[]): Record<string, number> {
  const count = statement<{ count: number }>(home, "SELECT count(*) AS count FROM files WHERE status = ?");
  return Object.fromEntries(statuses.map((status) => [status, count.get(status)!.count]));
}

// Where every feed stands, from the home's own records and what the target last said. It never waits for the target.
import { statement } from "../../control/control.js";
import { includesDate } from "../../values/date-range.js";
import { isFurther, ownPositions, standingAt, type Standing as FeedStanding } from "../standing.js";
import { laterIdsIn } from "../waiting-sets.js";
import { setsOf, type ViewerContext } from "./viewer.js";

export interface Standing extends FeedStanding {
  /** A source that has loaded nothing while others have. Without a `start` it waits for no date, so it is never late. */
  neverSent: boolean;
}

export function standingOf(viewer: ViewerContext): Standing[] {
  const { home, specs, target } = viewer;
  const positions = ownPositions(home, specs);
  for (const [feed, own] of positions) {
    const { skips = [], ...reached } = target.positions.get(feed) ?? {};
    if (isFurther(reached, own)) Object.assign(own, reached);
    own.skips = [...new Map([...own.skips, ...skips].map((skip) => [`${skip.from} ${skip.to}`, skip])).values()];
  }
  const { feeds } = standingAt(home, specs, positions, setsOf(viewer));
  const furthest = new Map<string, string>();
  for (const { entity, position } of feeds)
    if ((position.last ?? "") > (furthest.get(entity) ?? "")) furthest.set(entity, position.last!);
  return feeds.map((feed) => {
    const { last, skips } = feed.position;
    const others = furthest.get(feed.entity);
    const isSilent = !last && !feed.next && !feed.ended;
    return { ...feed, neverSent: isSilent && others !== undefined && !includesDate(skips, others) };
  });
}

export function byEntity(feeds: Standing[]) {
  const entities = [...new Set(feeds.map(({ entity }) => entity))];
  return entities.map((entity) => ({ entity, feeds: feeds.filter((feed) => feed.entity === entity) }));
}

/** A delivery counts once, however many of its files have come. */
export function fileCounts(viewer: ViewerContext, statuses: readonly string[]): Record<string, number> {
  const sql = "SELECT count(*) AS count FROM files WHERE status = ? AND id NOT IN (SELECT value FROM json_each(?))";
  const count = (status: string) => {
    const later = status === "arriving" || status === "held" ? laterIdsIn(setsOf(viewer)) : [];
    return statement<{ count: number }>(viewer.home, sql).get(status, JSON.stringify(later))!.count;
  };
  return Object.fromEntries(statuses.map((status) => [status, count(status)]));
}

// A file that several entities share leaves all of them together.
import { otherShares } from "../control/files.js";
import { checkUpToDate } from "../intake/home-target.js";
import { feedName } from "../values/feed.js";
import { withDependants, type Change } from "./dependants.js";
import { checkTables, describeFeeds, type FeedPlan, type Planner, type RepairContext } from "./plan.js";

/** These feeds, and any others that have a share in one of the files that they undo. */
export async function withOtherShares(context: RepairContext, feeds: FeedPlan[]): Promise<FeedPlan[]> {
  const undone = new Set(feeds.flatMap(({ files }) => files.map(({ id }) => id)));
  const left = feeds
    .flatMap(({ files }) => files.flatMap((file) => otherShares(context.home, file)))
    .filter(({ id, status }) => status === "loaded" && !undone.has(id));
  if (left.length === 0) return feeds;

  const roots = new Map<string, Change>(feeds.map((feed) => [feedName(feed), feed]));
  for (const { entity, source, date } of left) {
    const change = { entity: entity!, source, from: date! };
    if (change.from < (roots.get(feedName(change))?.from ?? "~")) roots.set(feedName(change), change);
  }
  const changes = await withDependants(context, [...roots.values()]);
  const planned = new Set(feeds.map(feedName));
  for (const change of changes)
    if (!planned.has(feedName(change))) await checkUpToDate(context.home, context.db, change);
  return withOtherShares(context, await describeFeeds(context, changes));
}

/** A forced repair may leave a file out, so it takes in all of that file's shares. */
export function forcible(planner: Planner, force = false): Planner {
  if (!force) return planner;
  return async (context) => {
    const plan = await planner(context);
    const feeds = await withOtherShares(context, plan.feeds);
    await checkTables(
      context,
      feeds.filter(({ entity }) => !plan.feeds.some((feed) => feed.entity === entity)),
    );
    return { ...plan, feeds };
  };
}

import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { feedName, type Feed } from "../values/feed.js";
import { loadsFrom } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { checkFeed } from "./named.js";
import { planFeeds, type Plan, type RepairContext } from "./plan.js";

/** Back to how the feed was after `date`. */
export async function planRewind(context: RepairContext, feed: Feed, date: IsoDate): Promise<Plan> {
  // A feed that has loaded can be rewound whatever has become of its spec.
  if ((await readPositions(context.db, feed)).length === 0) checkFeed(context.specs, feed);
  const change = { ...feed, from: addDays(date, 1) };
  const hasLater = date < change.from && (await loadsFrom(context.db, feed, change.from)).length > 0;
  const feeds = hasLater ? await planFeeds(context, [change]) : [];
  return { action: "rewind", subject: `${feedName(feed)} ${date}`, feeds, remade: [] };
}

// Dates that an admin says will not come.
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import { namedDates, type Decider } from "../../repair/named.js";
import { skipDates } from "../../repair/skip.js";
import { UsageError } from "../../values/errors.js";
import { feedName, parseFeed } from "../../values/feed.js";
import { datesInWords, plural } from "../../values/words.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

/** Declares that a date, or `FROM..TO`, will not come. A null feed stands for every feed. */
export async function skip(home: Home, feed: string | null, dates: string, by: Decider, listener: RepairListener) {
  const { from, date: to } = namedDates(dates);
  if (!by.reason?.trim()) throw new UsageError(`Say why the date will not come, with --reason "…".`);
  return repairing(home, async (specs): Promise<Fault[]> => {
    // A feed whose spec cannot be read would be left out in silence.
    if (feed === null && specs.broken[0]) throw new UsageError(specs.broken[0].message);
    const feeds = await withTarget(home, ({ db }) =>
      skipDates({ home, specs, db }, feed === null ? null : parseFeed(feed), from, to, by),
    );
    const whose = feeds.length === 1 ? feedName(feeds[0]!) : plural(feeds.length, "feed");
    listener.onNote(`Skipped ${datesInWords(from, to)} for ${whose}.`);
    return loadFreed(home, specs, [], listener);
  });
}

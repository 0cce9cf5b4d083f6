import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { rememberSkip } from "../control/skips.js";
import { feedsOfSpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { datesInWords } from "../values/words.js";
import { lastLoad, loadBefore } from "../warehouse/loads.js";
import { utcNow } from "../warehouse/own-tables.js";
import { addSkips } from "../warehouse/skips.js";
import { inTransaction } from "../warehouse/statements.js";
import { checkFeed, type Decider } from "./named.js";
import type { RepairContext } from "./plan.js";

/** Declares that these dates will not come, for one feed or for all that have not passed them. Returns the feeds. */
export async function skipDates(context: RepairContext, feed: Feed | null, from: IsoDate, to: IsoDate, by: Decider) {
  const { home, specs, db } = context;
  if (feed) checkFeed(specs, feed);
  const every = [...specs.entities.values()].flatMap(feedsOfSpec);
  const feeds: Feed[] = [];
  for (const candidate of feed ? [feed] : every) {
    const last = await lastLoad(db, candidate);
    // Dates before a feed's first load can be skipped, to make room for a still earlier file.
    if (!last || last.date < to || (feed && !(await loadBefore(db, feed, addDays(to, 1))))) feeds.push(candidate);
    else if (feed)
      throw new UsageError(`${feedName(feed)} has loaded up to ${last.date}, so it does not wait for ${to}.`);
  }

  const skips = feeds.map((skipped) => ({ ...skipped, from, to, ...by, at: utcNow() }));
  const subject = `${feed ? feedName(feed) : "--all"} ${datesInWords(from, to)}`;
  await inTransaction(db, async () => {
    await addSkips(db, skips);
    // Before the commit, so that the target never has a skip which a rebuild could not put back.
    transaction(home, () => {
      for (const skip of skips) rememberSkip(home, skip);
      recordDecision(home, { ...by, action: "skip", subject, fileId: null });
    });
  });
  return feeds;
}

// Takes a skip back, so that its dates are waited for again.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { forgetSkips, skipsOf } from "../control/skips.js";
import { withSharingFeeds } from "../format/delivery/shares.js";
import { feedsOfSpec } from "../spec/entity-spec.js";
import { overlaps, type DateRange } from "../values/date-range.js";
import { addDays } from "../values/dates.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { datesInWords } from "../values/words.js";
import { readPositions } from "../warehouse/positions.js";
import { removeSkips } from "../warehouse/skips.js";
import { inTransaction } from "../warehouse/statements.js";
import { lookedUpBy } from "./looked-up-by.js";
import { checkFeed, type Decider } from "./named.js";
import type { RepairContext } from "./plan.js";

interface Unskip extends Feed {
  /** The dates that are waited for again, or null if loads have passed them all. */
  range: DateRange | null;
  /** Why some of the dates stay skipped. */
  kept: string | null;
}

/** For one feed and those that share its files, or for all that have skipped any of these dates. */
export async function unskipDates(context: RepairContext, feed: Feed | null, asked: DateRange, by: Decider) {
  const { home, specs, db } = context;
  if (feed) checkFeed(specs, feed);
  const candidates = feed ? withSharingFeeds(feed, specs) : [...specs.entities.values()].flatMap(feedsOfSpec);
  const dates = datesInWords(asked.from, asked.to);
  return inTransaction(db, async () => {
    // Another gateway must not load past a date between the look and the commit.
    for (const name of candidates.map(feedName).sort()) await db.lock(`feed ${name}`, "exclusive");
    const plan = await planUnskip(context, candidates, asked);
    if (plan.length === 0)
      throw new UsageError(feed ? `${feedName(feed)} has not skipped ${dates}.` : `No feed has skipped ${dates}.`);
    const undone = plan.flatMap(({ range, ...rest }) => (range ? { ...rest, range } : []));
    if (undone.length === 0) throw new UsageError(`${plan[0]!.kept} Nothing was changed.`);

    for (const each of undone) await removeSkips(db, each, each.range);
    // Before the commit: after a crash in between, the target still shows the skip, and this can be run again.
    transaction(home, () => {
      for (const each of undone) forgetSkips(home, each, each.range);
      const subject = `${feed ? feedName(feed) : "--all"} ${dates}`;
      recordDecision(home, { ...by, action: "unskip", subject, fileId: null });
    });
    return { undone, kept: plan.flatMap(({ kept }) => kept ?? []) };
  });
}

/** A date that loads have passed stays skipped, since a rebuild would otherwise stop there for good. */
async function planUnskip({ home, specs, db }: RepairContext, feeds: Feed[], asked: DateRange): Promise<Unskip[]> {
  const positions = new Map((await readPositions(db)).map((each) => [feedName(each), each]));
  return feeds.flatMap((feed) => {
    const own = skipsOf(home, feed.entity).filter(({ source }) => source === feed.source);
    const skips = [...(positions.get(feedName(feed))?.skips ?? []), ...own].filter((skip) => overlaps(skip, asked));
    if (skips.length === 0) return [];
    const from = [asked.from, skips.map((skip) => skip.from).sort()[0]!].sort()[1]!;
    const to = [
      asked.to,
      skips
        .map((skip) => skip.to)
        .sort()
        .at(-1)!,
    ].sort()[0]!;

    const [furthest] = [feed, ...lookedUpBy(specs, feed)]
      .map((each) => ({ name: feedName(each), last: positions.get(feedName(each))?.last ?? "" }))
      .sort((a, b) => b.last.localeCompare(a.last));
    const { name, last } = furthest!;
    if (last < from) return { ...feed, range: { from, to }, kept: null };
    const kept =
      `${feedName(feed)} keeps its skip of ${datesInWords(from, [last, to].sort()[0]!)}, because ${name} has loaded up to ${last}. ` +
      `A file for a skipped date can still be sent. To wait for it instead, first rewind ${name} to ${addDays(from, -1)}.`;
    return { ...feed, range: last < to ? { from: addDays(last, 1), to } : null, kept };
  });
}

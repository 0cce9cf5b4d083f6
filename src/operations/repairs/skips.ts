// Dates that an admin says will not come, and takes back.
import { selectFiles } from "../../control/files.js";
import { todayIn } from "../../home/clock.js";
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import { namedDates, namedNumbers, type Decider } from "../../repair/named.js";
import type { RepairContext } from "../../repair/plan.js";
import { MOST_DATES_COUNTED, planSkip, skipDates, type PlannedSkip } from "../../repair/skip.js";
import { unskipDates } from "../../repair/unskip.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { DateRange } from "../../values/date-range.js";
import { UsageError } from "../../values/errors.js";
import { feedName, parseFeed, type Feed } from "../../values/feed.js";
import { datesInWords, number, plural } from "../../values/words.js";
import { numberSkips } from "./number-skips.js";
import { previewInWords } from "./preview.js";
import type { Preview } from "./previewed.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

// In all of these, `dates` is a date, `FROM..TO` or `DATE#NUMBER`, and a null feed stands for every feed.

export async function skip(home: Home, feed: string | null, dates: string, by: Decider, listener: RepairListener) {
  if (!by.reason?.trim()) throw new UsageError(`Say why the date will not come, with --reason "…".`);
  const numbers = namedNumbers(dates);
  if (numbers) return numberSkips(home, feed, numbers).skip(by, listener);
  const range = rangeOf(dates);
  return repairing(home, async (specs): Promise<Fault[]> => {
    const feeds = await withFeed(home, specs, feed, (context, named) => skipDates(context, named, range, by));
    const [first] = feeds;
    if (!first) listener.onNote(skippedBefore(range));
    else if (feeds.length === 1 && specs.entities.get(first.entity)!.calendar.days === "any")
      listener.onNote(
        `Recorded that ${inWords(range)} will not come. ${thenOwed(first) ?? `${feedName(first)} expects no particular date.`}`,
      );
    else listener.onNote(`Skipped ${inWords(range)} for ${whose(feeds)}.`);
    return loadFreed(home, specs, [], listener);
  });
}

/** What `skip` would do. It throws where `skip` would. */
export function previewSkip(home: Home, feed: string | null, dates: string): Promise<Preview> {
  const numbers = namedNumbers(dates);
  if (numbers) return numberSkips(home, feed, numbers).preview();
  const range = rangeOf(dates);
  return repairing(home, async (specs) => {
    const feeds = await withFeed(home, specs, feed, (context, named) => planSkip(context, named, range));
    if (feeds.length === 0) return previewInWords(skippedBefore(range), { isEmpty: true });

    const all = [...new Set(feeds.flatMap((each) => each.dates))];
    const count = (some: string[]) =>
      `${all.length >= MOST_DATES_COUNTED ? "at least " : ""}${plural(some.length, "date")}`;
    const future = all.filter((date) => date > todayIn(home));
    const notes = feeds.flatMap((each) => thenOwed(each) ?? []);
    if (future.length > 0)
      notes.unshift(
        `${all.length === 1 ? "This date is" : `${number(future.length)} of them ${future.length === 1 ? "is" : "are"}`} still to come. No alert will be raised if no file arrives then.`,
      );
    notes.unshift(...filesAtHand(home, feeds, range));
    const summary = `This skips ${count(all)}, ${inWords(range)}, for ${whose(feeds)}.`;
    return previewInWords(summary, { notes });
  });
}

export async function unskip(home: Home, feed: string | null, dates: string, by: Decider, listener: RepairListener) {
  if (!by.reason?.trim()) throw new UsageError(`Say why the skip is taken back, with --reason "…".`);
  const numbers = namedNumbers(dates);
  if (numbers) return numberSkips(home, feed, numbers).unskip(by, listener);
  const range = rangeOf(dates);
  return repairing(home, async (specs): Promise<Fault[]> => {
    const { undone, kept } = await withFeed(home, specs, feed, (context, named) =>
      unskipDates(context, named, range, by),
    );
    listener.onNote(
      `Took back the skip of ${inWords(undone.length === 1 ? undone[0]!.range : range)} for ${whose(undone)}.`,
    );
    for (const why of kept) listener.onNote(why);
    return loadFreed(home, specs, [], listener);
  });
}

function thenOwed({ next, owed, ...feed }: PlannedSkip): string | null {
  if (next) return `${feedName(feed)} then waits for ${next}.`;
  return owed && `${feedName(feed)} then owes a file for ${owed.date} or later, by ${owed.by.date} ${owed.by.time}.`;
}

/** A sentence on the files that have come for these dates, which the admin may rather load. */
function filesAtHand(home: Home, feeds: Feed[], { from, to }: DateRange): string[] {
  const clause = "WHERE status IN ('rewound', 'quarantined') AND date BETWEEN ? AND ? ORDER BY date";
  const [first, ...rest] = selectFiles(home, clause, from, to).filter(({ entity, source }) =>
    feeds.some((feed) => feed.entity === entity && feed.source === source),
  );
  if (!first) return [];
  const more = rest.length > 0 ? ` These dates have ${plural(rest.length, "more such file")}.` : "";
  return [`${first.name} has come for ${first.date}, and is ${first.status}.${more} See: gateway show ${first.id}`];
}

function withFeed<T>(
  home: Home,
  specs: Specs,
  feed: string | null,
  work: (context: RepairContext, feed: Feed | null) => Promise<T>,
): Promise<T> {
  // A feed whose spec cannot be read would be left out in silence.
  if (feed === null && specs.broken[0]) throw new UsageError(specs.broken[0].message);
  return withTarget(home, ({ db }) => work({ home, specs, db }, feed === null ? null : parseFeed(feed)));
}

function rangeOf(dates: string): DateRange {
  const { from, date: to } = namedDates(dates);
  return { from, to };
}

const inWords = ({ from, to }: DateRange) => datesInWords(from, to);
const whose = (feeds: Feed[]) => (feeds.length === 1 ? feedName(feeds[0]!) : plural(feeds.length, "feed"));
const skippedBefore = (range: DateRange) => `${inWords(range)} has been skipped before, so there is nothing to do.`;

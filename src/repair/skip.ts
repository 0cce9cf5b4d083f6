// Declares that dates will not come.
import { nextOwed, type Owed } from "../calendar/lateness.js";
import { isAfterEnd, nextAwaited, nextExpected, type Position } from "../calendar/position.js";
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { selectFiles } from "../control/files.js";
import { rememberSkip } from "../control/skips.js";
import { withSharingFeeds } from "../format/delivery/shares.js";
import { feedsOfSpec, type EntitySpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { includesDate, type DateRange } from "../values/date-range.js";
import { addDays } from "../values/dates.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { datesInWords } from "../values/words.js";
import { loadBefore } from "../warehouse/loads.js";
import { utcNow } from "../warehouse/own-tables.js";
import { readPositions } from "../warehouse/positions.js";
import { addSkips } from "../warehouse/skips.js";
import { inTransaction } from "../warehouse/statements.js";
import { checkFeed, type Decider } from "./named.js";
import type { RepairContext } from "./plan.js";

/** A range may run to the year 9999, so its dates are counted no further than this. */
export const MOST_DATES_COUNTED = 1000;

export interface PlannedSkip extends Feed {
  /** Those that it stops waiting for. */
  dates: IsoDate[];
  /** The date that it waits for afterwards, if any. */
  next: IsoDate | null;
  /** What it owes afterwards, if it can be late. */
  owed: Owed | null;
}

/** The feeds that the skip would change: none where it has been declared before. Throws where it makes no sense. */
export async function planSkip(context: RepairContext, feed: Feed | null, range: DateRange): Promise<PlannedSkip[]> {
  const { specs, db } = context;
  if (feed) checkFeed(specs, feed);
  const named = feed && withSharingFeeds(feed, specs);
  const positions = new Map(
    (await readPositions(db, named?.length === 1 ? feed! : undefined)).map((each) => [feedName(each), each]),
  );
  const planned: PlannedSkip[] = [];
  let isWanted = false;
  for (const candidate of named ?? [...specs.entities.values()].flatMap(feedsOfSpec)) {
    const spec = specs.entities.get(candidate.entity)!;
    const position = positions.get(feedName(candidate)) ?? { last: null, skips: [] };
    const isRoom = feed !== null && (await makesRoom(context, candidate, position, range));
    const [last, span] = isRoom ? [null, { ...spec, start: undefined }] : [position.last, spec];
    if (datesAwaited(span, { last, skips: [] }, range).length > 0) isWanted = true;
    else if (candidate === feed) throw new UsageError(whyNotAwaited(span, feed, last, range));
    const dates = datesAwaited(span, { ...position, last }, range);
    const after = { ...position, skips: [...position.skips, range] };
    const next = nextAwaited(spec, after);
    if (dates.length > 0) planned.push({ ...candidate, dates, next, owed: nextOwed(spec, after) });
  }
  if (!isWanted) throw new UsageError(`No feed waits for ${datesInWords(range.from, range.to)}.`);
  return planned;
}

/** Dates before a feed's first load can be skipped, so that a still earlier file can be put in by `replace`. */
async function makesRoom({ home, db }: RepairContext, feed: Feed, { last }: Position, { to }: DateRange) {
  if (last === null || last < to || (await loadBefore(db, feed, addDays(to, 1)))) return false;
  return (
    selectFiles(home, "WHERE entity = ? AND source IS ? AND date < ? LIMIT 1", feed.entity, feed.source, to).length > 0
  );
}

function datesAwaited(spec: EntitySpec, { last, skips }: Position, { from, to }: DateRange): IsoDate[] {
  const { calendar, start } = spec;
  // `any` expects no date, but a file that covers a range waits for each day before it.
  const days = calendar.days === "any" ? { ...calendar, days: "daily" as const } : calendar;
  const dates: IsoDate[] = [];
  const first = start !== undefined && start > from ? start : from;
  let before = last !== null && last >= from ? last : null;
  while (dates.length < MOST_DATES_COUNTED) {
    const date = nextExpected(days, first, { last: before, skips })!;
    // Dates stop at the year 9999, so the last of them comes up again and again.
    if (date > to || isAfterEnd(spec, date) || date === before || includesDate(skips, date)) break;
    dates.push((before = date));
  }
  return dates;
}

function whyNotAwaited(spec: EntitySpec, feed: Feed, last: IsoDate | null, { from, to }: DateRange) {
  const { calendar, start, end } = spec;
  const why =
    (last !== null && last >= to && `has loaded up to ${last}`) ||
    (start !== undefined && start > to && `starts on ${start}`) ||
    (isAfterEnd(spec, from) && `ends on ${end}`) ||
    `follows the ${calendar.name} calendar`;
  return `${feedName(feed)} ${why}, so it does not wait for ${datesInWords(from, to)}. Nothing was skipped.`;
}

/** For one feed and those that share its files, or for all that wait for any of these dates. Returns those that it changed. */
export async function skipDates(context: RepairContext, feed: Feed | null, range: DateRange, by: Decider) {
  const { home, db } = context;
  const feeds = await planSkip(context, feed, range);
  if (feeds.length === 0) return feeds;
  const skips = feeds.map(({ entity, source }) => ({ entity, source, ...range, ...by, at: utcNow() }));
  const subject = `${feed ? feedName(feed) : "--all"} ${datesInWords(range.from, range.to)}`;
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

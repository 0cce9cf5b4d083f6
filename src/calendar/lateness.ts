import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { plural } from "../values/words.js";
import { calendarOf, nextDate, workdaysOf, type Calendar } from "./calendar.js";
import type { WallClock } from "./clock.js";
import { dayAfter, hasPassed, parseDeadline } from "./deadline.js";
import { isAfterEnd, nextAwaited, type Position, type Span } from "./position.js";

/** What a spec says of when its files come. */
interface Expectation extends Span {
  due: string | null;
}

/** The file that a feed owes next. */
export interface Owed {
  /** On `any`, a file for any later date will do too. */
  date: IsoDate;
  /** The last minute in which it is on time. */
  by: WallClock;
}

/**
 * The last minute in which a date's file is on time, or null if it is never late. A time alone is on the next day or,
 * unless the calendar is daily, on the next working day. Both pass over the calendar's holidays.
 */
export function dueAt(calendar: Calendar, due: string | null, date: IsoDate): WallClock | null {
  if (due === null || calendar.days === "any") return null;
  const { after, time } = parseDeadline(due)!;
  if (after) return { date: dayAfter(calendar, date, after), time };
  const days = calendar.days === "daily" ? { ...calendar, monthEnd: false } : workdaysOf(calendar);
  return { date: nextDate(days, date), time };
}

export function isLate(calendar: Calendar, due: string | null, date: IsoDate, now: WallClock): boolean {
  const limit = dueAt(calendar, due, date);
  return limit !== null && hasPassed(limit, now);
}

/** Null where the feed cannot be late. */
export function nextOwed(expectation: Expectation, position: Position): Owed | null {
  const { calendar, due } = expectation;
  if (due === null) return null;
  if (calendar.days !== "any") {
    const date = nextAwaited(expectation, position);
    return date === null ? null : { date, by: dueAt(calendar, due, date)! };
  }
  const { after, time } = parseDeadline(due)!;
  // Only a skip that follows on from the last date counts, so that `skip --all` for one holiday hides no silent feed.
  const date = nextAwaited({ ...expectation, calendar: calendarOf("daily") }, position);
  if (after === null || date === null) return null;
  // A file cannot be owed before its own date.
  const lastDay = dayAfter(calendar, addDays(date, -1), { ...after, count: after.count || 1 });
  return isAfterEnd(expectation, lastDay) ? null : { date, by: { date: lastDay, time } };
}

/** `due 08:00, 3 working days after its date`, or null where no file is ever late. */
export function dueInWords({ calendar, due }: Expectation): string | null {
  if (due === null) return null;
  const { after, time } = parseDeadline(due)!;
  const isAny = calendar.days === "any";
  if (!after) return isAny ? null : `due ${time} next ${calendar.days === "daily" ? "day" : "working day"}`;
  const day = after.unit === "d" ? "day" : "working day";
  if (isAny) return `due ${time}, ${plural(after.count || 1, day)} after the last file's date`;
  return after.count === 0 ? `due ${time} the same ${day}` : `due ${time}, ${plural(after.count, day)} after its date`;
}

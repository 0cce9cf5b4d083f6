// The calendar that the samples' dates follow.
import { CALENDAR_DAYS, calendarOf, nextDate, weekdayName, WEEKDAYS, type Days } from "../calendar/calendar.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays, dayNumber, dayOf, isMonthEnd } from "../values/dates.js";
import type { Line } from "./yaml-text.js";

/** Any two dates fit some list, so it takes this many, and two for each of the list's days. */
const FEWEST_FOR_A_LIST = 3;
/** A calendar is still worth a mention if it misses one date for this many samples. */
const SAMPLES_FOR_A_MISS = 3;
const MOST_MISSES = 12;

/** `sampled` is in order. Only a calendar under which every sample would load, in turn, is proposed. */
export function calendarLine(sampled: IsoDate[]): Line {
  const name = "calendar";
  const dates = [...new Set(sampled)];
  if (dates.length < 2) return { name, value: "daily", note: "or workdays, month-end, any" };
  const [best, ...others] = [...CALENDAR_DAYS.filter((days) => days !== "any"), ...listsOf(dates)]
    .flatMap((days) => {
      const missed = datesMissed(days, dates);
      return missed ? { days, missed } : [];
    })
    .sort((a, b) => a.missed.length - b.missed.length);
  if (!best) {
    const longest = Math.max(...dates.slice(1).map((date, at) => dayNumber(date) - dayNumber(dates[at]!)));
    const remedy = longest < 365 ? ` unless you add due: "+${longest + 1}d"` : "";
    return { name, value: "any", note: `the dates have gaps, so a missing file will not be noticed${remedy}` };
  }
  if (best.missed.length > 0) {
    const near = `${calendarOf(best.days).name} fits but for ${best.missed.join(", ")}`;
    return { name, value: "any", note: `a missing file will not be noticed; ${near}: list holidays in gateway.yaml` };
  }
  // A list adds nothing to a daily calendar.
  const isDense = best.days === "daily" || best.days === "workdays";
  const also = others
    .filter(({ days, missed }) => missed.length === 0 && !(isDense && Array.isArray(days)))
    .map(({ days }) => calendarOf(days).name);
  return { name, value: best.days, note: also.length > 0 ? `or ${also.join(", ")}` : undefined };
}

/** The weekdays of these dates, and their days of the month, where there are enough dates to show a habit. */
function listsOf(dates: IsoDate[]): Days[] {
  const weekdays = WEEKDAYS.filter((day) => dates.some((date) => weekdayName(date) === day));
  // A month's last day may stand for the 31st, for another day that the month lacks, or for itself.
  const monthDays = [() => [31], () => [], (date: IsoDate) => [dayOf(date)]].map((standsFor) =>
    [...new Set(dates.flatMap((date) => (isMonthEnd(date) ? standsFor(date) : [dayOf(date)])))].sort((a, b) => a - b),
  );
  const lists = dates.every(isMonthEnd)
    ? [weekdays]
    : [weekdays, ...new Map(monthDays.map((list) => [`${list}`, list])).values()];
  return lists.filter(({ length }) => dates.length >= Math.max(FEWEST_FOR_A_LIST, 2 * length));
}

/** The dates that would have to be holidays for the samples to follow one another. Null where there are too many. */
function datesMissed(days: Days, dates: IsoDate[]): IsoDate[] | null {
  const calendar = calendarOf(days);
  const most = Math.min(MOST_MISSES, Math.floor(dates.length / SAMPLES_FOR_A_MISS));
  let last = addDays(dates[0]!, -1);
  for (const date of dates) {
    for (let next; (next = nextDate(calendar, last)) !== date;) if (calendar.holidays.push(next) > most) return null;
    last = date;
  }
  return calendar.holidays;
}

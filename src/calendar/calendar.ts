import type { IsoDate } from "../values/column-type.js";
import { addDays, dayOf, isMonthEnd, monthOf, weekdayOf } from "../values/dates.js";

export const CALENDAR_DAYS = [
  "daily",
  "workdays",
  "month-end",
  "quarter-end",
  "year-end",
  "first-workday",
  "last-workday",
  "any",
] as const;

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

export type Weekday = (typeof WEEKDAYS)[number];

/** A list is of weekdays or of days of the month, in order and never empty. */
export type Days = (typeof CALENDAR_DAYS)[number] | Weekday[] | number[];

/** The dates on which a feed or a job is expected. */
export interface Calendar {
  name: string;
  /** With `any`, every date is allowed and none is expected. */
  days: Days;
  /** The last day of each month counts too, whatever day it is. */
  monthEnd: boolean;
  holidays: IsoDate[];
}

/** One without holidays, named for its days as a spec writes them. */
export function calendarOf(days: Days): Calendar {
  return { name: typeof days === "string" ? days : `[${days.join(", ")}]`, days, monthEnd: false, holidays: [] };
}

/** The calendars that need no entry in gateway.yaml. */
export function builtInCalendars(): Map<string, Calendar> {
  return new Map(CALENDAR_DAYS.map((days) => [days, calendarOf(days)]));
}

/** Monday to Friday, without the calendar's holidays. */
export function workdaysOf(calendar: Calendar): Calendar {
  return { ...calendar, days: "workdays", monthEnd: false };
}

export const weekdayName = (date: IsoDate): Weekday => WEEKDAYS[weekdayOf(date) - 1]!;

export function isOnCalendar(calendar: Calendar, date: IsoDate): boolean {
  const { days } = calendar;
  if (days === "any" || (calendar.monthEnd && isMonthEnd(date))) return true;
  // Books close on these dates whoever is at work, and a holiday on 31 December must not drop a whole year.
  if (days === "quarter-end") return isMonthEnd(date) && monthOf(date) % 3 === 0;
  if (days === "year-end") return isMonthEnd(date) && monthOf(date) === 12;
  if (calendar.holidays.includes(date)) return false;
  switch (days) {
    case "daily":
      return true;
    case "workdays":
      return !isWeekend(date);
    case "month-end":
      return isMonthEnd(date);
    case "first-workday":
    case "last-workday": {
      if (isWeekend(date)) return false;
      const neighbour = nearestDate(workdaysOf(calendar), date, days === "first-workday" ? -1 : 1);
      return neighbour.slice(0, 7) !== date.slice(0, 7);
    }
    default:
      return days.some((day) => (typeof day === "number" ? isDayOfMonth(date, day) : day === weekdayName(date)));
  }
}

export function nextDate(calendar: Calendar, after: IsoDate): IsoDate {
  return nearestDate(calendar, after, 1);
}

export function previousDate(calendar: Calendar, before: IsoDate): IsoDate {
  return nearestDate(calendar, before, -1);
}

function nearestDate(calendar: Calendar, from: IsoDate, step: 1 | -1): IsoDate {
  for (let date = from; ;) {
    const next = addDays(date, step);
    // Dates stop at the years 1 and 9999.
    if (next === date || isOnCalendar(calendar, next)) return next;
    date = next;
  }
}

/** A day that the month lacks falls on its last. */
function isDayOfMonth(date: IsoDate, day: number): boolean {
  return day === dayOf(date) || (day > dayOf(date) && isMonthEnd(date));
}

export function isWeekend(date: IsoDate): boolean {
  return weekdayOf(date) > 5;
}

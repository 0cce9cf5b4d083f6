import type { IsoDate } from "../values/column-type.js";
import { addDays, isMonthEnd, weekdayOf } from "../values/dates.js";

export const CALENDAR_DAYS = ["daily", "workdays", "month-end", "any"] as const;

/** The dates on which a feed or a job is expected. */
export interface Calendar {
  name: string;
  /** With `any`, every date is allowed and none is expected. */
  days: (typeof CALENDAR_DAYS)[number];
  /** The last day of each month counts too, whatever day it is. */
  monthEnd: boolean;
  holidays: IsoDate[];
}

/** The calendars that need no entry in gateway.yaml, each named for its days. */
export function builtInCalendars(): Map<string, Calendar> {
  return new Map(CALENDAR_DAYS.map((days) => [days, { name: days, days, monthEnd: false, holidays: [] }]));
}

export function isOnCalendar(calendar: Calendar, date: IsoDate): boolean {
  if (calendar.days === "any" || (calendar.monthEnd && isMonthEnd(date))) return true;
  if (calendar.days === "month-end" && !isMonthEnd(date)) return false;
  if (calendar.days === "workdays" && isWeekend(date)) return false;
  return !calendar.holidays.includes(date);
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

function isWeekend(date: IsoDate): boolean {
  return weekdayOf(date) > 5;
}

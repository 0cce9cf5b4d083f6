import type { IsoDate } from "../values/column-type.js";
import { nextDate, type Calendar } from "./calendar.js";
import type { WallClock } from "./clock.js";

/**
 * The last minute in which a date's file is on time: `due` on the next day or, unless the calendar is daily, on the next
 * working day. The calendar's holidays are passed over. Null if it is never late.
 */
export function dueAt(calendar: Calendar, due: string | null, date: IsoDate): WallClock | null {
  if (due === null || calendar.days === "any") return null;
  const days = calendar.days === "daily" ? "daily" : "workdays";
  return { date: nextDate({ ...calendar, days, monthEnd: false }, date), time: due };
}

export function isLate(calendar: Calendar, due: string | null, date: IsoDate, now: WallClock): boolean {
  const limit = dueAt(calendar, due, date);
  return limit !== null && `${now.date} ${now.time}` > `${limit.date} ${limit.time}`;
}

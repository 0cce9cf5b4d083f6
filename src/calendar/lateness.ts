import type { IsoDate } from "../values/column-type.js";
import { nextDate, type Calendar } from "./calendar.js";
import type { WallClock } from "./clock.js";

/** The last minute in which a date's file is on time: `due` on the calendar's next day. Null if it is never late. */
export function dueAt(calendar: Calendar, due: string | null, date: IsoDate): WallClock | null {
  return due === null || calendar.days === "any" ? null : { date: nextDate(calendar, date), time: due };
}

export function isLate(calendar: Calendar, due: string | null, date: IsoDate, now: WallClock): boolean {
  const limit = dueAt(calendar, due, date);
  return limit !== null && `${now.date} ${now.time}` > `${limit.date} ${limit.time}`;
}

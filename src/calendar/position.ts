import type { IsoDate } from "../values/column-type.js";
import { compareText } from "../values/compare.js";
import { isOnCalendar, nextDate, type Calendar } from "./calendar.js";

/** How far a feed has come. */
export interface Position {
  /** The date of its last load. */
  last: IsoDate | null;
  /** Dates that an admin has said will not come, both ends included. */
  skips: { from: IsoDate; to: IsoDate }[];
}

/** The date that a feed waits for, or null where no date in particular is expected. */
export function nextExpected(calendar: Calendar, start: IsoDate | undefined, position: Position): IsoDate | null {
  if (calendar.days === "any") return null;
  let date: IsoDate;
  if (position.last !== null) date = nextDate(calendar, position.last);
  else if (start !== undefined) date = isOnCalendar(calendar, start) ? start : nextDate(calendar, start);
  else return null;

  for (const skip of position.skips.toSorted((a, b) => compareText(a.from, b.from))) {
    if (skip.from <= date && date <= skip.to) date = nextDate(calendar, skip.to);
  }
  return date;
}

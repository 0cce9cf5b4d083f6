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

/** What a spec says of the dates that its files have. */
export interface Span {
  calendar: Calendar;
  start?: IsoDate;
  end?: IsoDate;
}

export const isAfterEnd = ({ end }: Pick<Span, "end">, date: IsoDate): boolean => end !== undefined && date > end;

/** The date that a feed waits for. Null where it expects no date in particular, or none any more. */
export function nextAwaited(span: Span, position: Position): IsoDate | null {
  const date = nextExpected(span.calendar, span.start, position);
  return date === null || isAfterEnd(span, date) ? null : date;
}

/** The next date that is neither loaded nor skipped, or null where no date in particular is expected. */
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

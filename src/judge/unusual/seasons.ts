// The earlier dates on which a feed may have done what it does today, although it has not done so lately.
import type { IsoDate } from "../../values/column-type.js";
import { addDays, dayOf, shiftDate } from "../../values/dates.js";

export interface Span {
  from: IsoDate;
  to: IsoDate;
}

const around = (date: IsoDate, days: number): Span => ({ from: addDays(date, -days), to: addDays(date, days) });

/** This time in each of the last three months, and last year. Weekends and holidays move such days a little. */
export function seasonsOf(date: IsoDate): Span[] {
  return [...[1, 2, 3].map((months) => around(shiftDate(date, `-${months}m`), 4)), around(shiftDate(date, "-1y"), 7)];
}

/** Up to the first working day. */
export const isMonthStart = (date: IsoDate): boolean => dayOf(date) <= 4;

// The band on a feed's chart: the range of rows outside which a date's file would have been called unusual.
import { usualRows, type Received } from "../../judge/unusual/row-counts.js";

/** Enough dates for the first one charted to have its year before it. */
export const DATES_FOR_USUAL = 400;

/** The last `charted` of `days`, which are oldest first. */
export function withUsualRows<Day extends Received>(days: Day[], charted: number) {
  const first = Math.max(0, days.length - charted);
  return days.slice(first).map((day, at) => ({ ...day, usual: usualRows(days.slice(0, first + at), day.date) }));
}

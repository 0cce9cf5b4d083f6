import type { IsoDate } from "./column-type.js";
import { addDays } from "./dates.js";

/** Both ends included. */
export interface DateRange {
  from: IsoDate;
  to: IsoDate;
}

export const overlaps = (a: DateRange, b: DateRange): boolean => a.from <= b.to && b.from <= a.to;

export function includesDate(ranges: DateRange[], date: IsoDate): boolean {
  return ranges.some(({ from, to }) => from <= date && date <= to);
}

/** What is left of `range` on either side of `cut`. */
export function rangeWithout<Range extends DateRange>(range: Range, cut: DateRange): Range[] {
  if (!overlaps(range, cut)) return [range];
  return [
    ...(range.from < cut.from ? [{ ...range, to: addDays(cut.from, -1) }] : []),
    ...(range.to > cut.to ? [{ ...range, from: addDays(cut.to, 1) }] : []),
  ];
}

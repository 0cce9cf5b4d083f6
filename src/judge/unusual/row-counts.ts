// How many rows a feed usually brings on a date. The page draws the same range on its chart.
import type { IsoDate } from "../../values/column-type.js";
import { dayNumber, shiftDate } from "../../values/dates.js";
import { seasonsOf, type Span } from "./seasons.js";
import { median } from "./statistics.js";

export interface Received {
  date: IsoDate;
  received: number;
}

export interface UsualRows {
  least: number;
  middle: number;
  most: number;
  /** Whether it goes by the date's weekday. It does not for a feed that comes monthly. */
  byWeekday: boolean;
}

const WEEKS = 8;
const FEWEST_DAYS = 4;
/** The range spans at least this factor, and this many rows, to either side. */
const LEAST_FACTOR = 1.4;
const LEAST_ROWS_APART = 30;
/** A feed whose counts scatter gets this many of its median deviations, which is about 3.4 standard ones. */
const DEVIATIONS = 5;

interface Day extends Received {
  daysAgo: number;
}

/** So that a day with no rows has a ratio too. */
const ratioOf = (count: number, usual: number) => (count + 1) / (usual + 1);
const middleOf = (days: Day[]) => median(days.map(({ received }) => received));

/** `earlier` has one count for each date, oldest first. Null until there are four comparable days. */
export function usualRows(earlier: Received[], date: IsoDate): UsualRows | null {
  const today = dayNumber(date);
  const days = earlier.map(({ date, received }) => ({ date, received, daysAgo: today - dayNumber(date) }));
  const byWeekday = (days.at(-FEWEST_DAYS)?.daysAgo ?? 0) <= 7 * WEEKS;
  const recent = byWeekday ? days.filter(({ daysAgo }) => daysAgo <= 7 * WEEKS) : days.slice(-WEEKS);
  const kinds: Day[][] = Array.from({ length: 7 }, () => []);
  const kindOf = ({ daysAgo }: Day) => (byWeekday ? daysAgo % 7 : 0);
  for (const day of recent) kinds[kindOf(day)]!.push(day);
  if (kinds[0]!.length < FEWEST_DAYS) return null;

  const middles = kinds.map(middleOf);
  const ratios = recent.map((day) => ratioOf(day.received, middles[kindOf(day)]!));
  // From each day to the next, so that steady growth does not count as scatter.
  const steps = ratios.slice(1).map((ratio, at) => Math.abs(Math.log(ratio / ratios[at]!)));
  const factor = Math.max(LEAST_FACTOR, Math.exp((DEVIATIONS * median(steps)) / Math.SQRT2));
  // The feed may have grown or moved to a new level, which its last days show before its weekdays do.
  const level = median(ratios.slice(-7));
  const middle = middles[0]! * level;
  const expected = [middle, middles[0]! * ratios.at(-1)!, ...seasonalRatios(days, date).map((ratio) => middle * ratio)];
  const [low, high] = [Math.min(...expected), Math.max(...expected)];
  return {
    least: Math.max(0, Math.floor(Math.min(low / factor, low - LEAST_ROWS_APART))),
    middle,
    most: Math.ceil(Math.max(high * factor, high + LEAST_ROWS_APART)),
    byWeekday,
  };
}

/** The peaks and dips that may come again today, each as its ratio to its weekday in the weeks around it. */
function seasonalRatios(days: Day[], date: IsoDate): number[] {
  const ratiosIn = (span: Span) =>
    days
      .filter((day) => day.date >= span.from && day.date <= span.to)
      .flatMap((day) => {
        const near = days.filter(({ daysAgo }) => [7, 14].includes(Math.abs(daysAgo - day.daysAgo)));
        return near.length > 0 ? ratioOf(day.received, middleOf(near)) : [];
      });
  const isDip = (ratio: number) => ratio < 1 / LEAST_FACTOR;
  const seasons = seasonsOf(date).map(ratiosIn);
  const peaks = seasons.flat().filter((ratio) => ratio > LEAST_FACTOR);
  // One holiday must not excuse half a file for days on end in each of the next months.
  const isMonthly = seasons.slice(0, 2).every((ratios) => ratios.some(isDip));
  const lastYear = shiftDate(date, "-1y");
  const dips = [...(isMonthly ? seasons[0]! : []), ...ratiosIn({ from: lastYear, to: lastYear })].filter(isDip);
  return [...peaks, ...dips];
}

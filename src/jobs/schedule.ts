// When a job runs. Pure. Times are compared as the wall clock shows them, so an hour that a clock change
// skips has simply passed, and one that it repeats finds its run already made.
import { isOnCalendar, nextDate, previousDate } from "../calendar/calendar.js";
import type { WallClock } from "../calendar/clock.js";
import { dayAfter, parseDeadline } from "../calendar/deadline.js";
import { isAfterEnd } from "../calendar/position.js";
import type { JobSpec, Schedule } from "../spec/jobs/job-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";

export type Timing = Pick<JobSpec, "calendar" | "date" | "end">;

/** The first and last minutes in which a date's run is tried, each as `YYYY-MM-DD HH:mm`. */
export interface Hours {
  opens: string;
  closes: string;
}

const MINUTE_MS = 60_000;

export const minuteOf = ({ date, time }: WallClock): string => `${date} ${time}`;

/** The business date of a run that starts on this day. */
export function businessDate(job: Timing, day: IsoDate): IsoDate {
  return job.date === "today" ? day : previousDate(job.calendar, day);
}

export function hoursOf(job: Timing, { at, until }: Schedule, date: IsoDate): Hours {
  const day = job.date === "today" ? date : nextDate(job.calendar, date);
  const { after, time } = parseDeadline(until)!;
  const lastDay = after ? dayAfter(job.calendar, day, after) : addDays(day, time < at ? 1 : 0);
  return { opens: `${day} ${at}`, closes: `${lastDay} ${time}` };
}

/** The business date of the first run that starts on or after this day. */
export function firstDateFrom(job: Timing, day: IsoDate): IsoDate {
  return businessDate(job, onOrAfter(job, day));
}

export function onOrAfter({ calendar }: Timing, date: IsoDate): IsoDate {
  return isOnCalendar(calendar, date) ? date : nextDate(calendar, date);
}

/** The business dates from `first` on whose hours have opened by this minute. */
export function* datesOpened(job: Timing, schedule: Schedule, first: IsoDate, minute: string): Generator<IsoDate> {
  let date = onOrAfter(job, first);
  for (; !isAfterEnd(job, date) && hoursOf(job, schedule, date).opens <= minute; date = nextDate(job.calendar, date))
    yield date;
}

/** Counts from the start of a try's minute, so that tries do not drift later and later. */
export function nextTryAt(triedAt: string, every: number): number {
  const tried = Date.parse(triedAt);
  return (every >= MINUTE_MS ? tried - (tried % MINUTE_MS) : tried) + every;
}

/** Where a window starts, given the last date that is already covered. */
export function windowStart(window: JobSpec["window"], covered: IsoDate | null, date: IsoDate): IsoDate {
  if (!window) return date;
  const from = covered === null ? window.start : addDays(covered, 1 - window.overlapDays);
  return from < window.start ? window.start : from;
}

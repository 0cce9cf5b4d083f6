// A time on a later day, as `due` and a job's `until` write it: "08:00", "+0d 18:00", "+3wd 08:00" or "+10d".
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { nextDate, workdaysOf, type Calendar } from "./calendar.js";
import type { WallClock } from "./clock.js";

export interface Deadline {
  /** Null for a time alone, whose day depends on what it is the deadline of. */
  after: { count: number; unit: "d" | "wd" } | null;
  /** `HH:mm`. */
  time: string;
}

const DEADLINE = /^(?:\+(\d{1,3})(d|wd)(?: +(?=\d)|$))?((?:[01]?\d|2[0-3]):[0-5]\d)?$/;

export function parseDeadline(text: string): Deadline | null {
  const [whole, count, unit, time = "23:59"] = DEADLINE.exec(text.toLowerCase()) ?? [];
  if (!whole) return null;
  const after = unit === "d" || unit === "wd" ? ({ count: Number(count), unit } as const) : null;
  return { after, time: time.padStart(5, "0") };
}

/** The one spelling that specs and jobs keep. */
export function spellDeadline({ after, time }: Deadline): string {
  return after ? `+${after.count}${after.unit} ${time}` : time;
}

/** `+0wd` is the date itself if that is a working day, and else the next one. */
export function dayAfter(calendar: Calendar, date: IsoDate, { count, unit }: NonNullable<Deadline["after"]>): IsoDate {
  if (unit === "d") return addDays(date, count);
  const workdays = workdaysOf(calendar);
  let day = nextDate(workdays, count === 0 ? addDays(date, -1) : date);
  for (let left = count - 1; left > 0; left--) day = nextDate(workdays, day);
  return day;
}

/** Whether a deadline's last minute is over. */
export function hasPassed(limit: WallClock, now: WallClock): boolean {
  return now.date > limit.date || (now.date === limit.date && now.time > limit.time);
}

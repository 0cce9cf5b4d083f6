import { DAY_MS } from "../dates.js";
import { UsageError } from "../errors.js";
import type { Occurrence } from "../reading.js";

const CACHED_DAYS = 50_000;

type OffsetAt = (instant: number) => number;

/** The milliseconds that `Z`, `+02`, `-0530` or `GMT+01:24:00` are ahead of UTC; NaN for an offset that cannot be. */
export function offsetMs(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):?(\d\d)?:?(\d\d)?/.exec(text) ?? [];
  if (Number(hours) > 18 || Number(minutes) > 59) return NaN;
  return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

function offsetNames(zone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" });
  } catch {
    throw new UsageError(`"${zone}" is not a time zone. Use a name such as Europe/Warsaw, Asia/Kolkata or UTC.`);
  }
}

/** Whether two names, such as `UTC` and `Etc/UTC`, are of one zone. */
export function isSameZone(one: string, other: string): boolean {
  return one === other || offsetNames(one).resolvedOptions().timeZone === offsetNames(other).resolvedOptions().timeZone;
}

/** Gives a zone's offset from UTC at an instant, both in milliseconds. */
export function zoneOffsets(zone: string): OffsetAt {
  const names = offsetNames(zone);
  const exactly = (instant: number) => offsetMs(names.format(instant));
  // Intl takes microseconds a call, so it is asked for each row only on the days when the clocks change.
  const steadyDays = new Map<number, number | null>();
  return (instant) => {
    const day = Math.floor(instant / DAY_MS) | 0;
    let offset = steadyDays.get(day);
    if (offset === undefined) {
      if (steadyDays.size >= CACHED_DAYS) steadyDays.clear();
      const atStart = exactly(day * DAY_MS);
      offset = atStart === exactly((day + 1) * DAY_MS) ? atStart : null;
      steadyDays.set(day, offset);
    }
    return offset ?? exactly(instant);
  };
}

/** Undefined unless the zone's clocks show the same time at another instant. */
export function occurrenceOf(instant: number, offsetAt: OffsetAt): Occurrence | undefined {
  const [before, own, after] = [offsetAt(instant - DAY_MS), offsetAt(instant), offsetAt(instant + DAY_MS)];
  if (before > own && offsetAt(instant + own - before) === before) return "second";
  return after < own && offsetAt(instant + own - after) === after ? "first" : undefined;
}

/** The first instant at which the zone's clocks show this time. */
export function firstInstantAt(clock: number, offsetAt: OffsetAt): number {
  const before = offsetAt(clock - DAY_MS);
  return clock - (offsetAt(clock - before) === before ? before : offsetAt(clock + DAY_MS));
}

import type { IsoDate } from "../values/column-type.js";

/** What a calendar and a clock on the wall show. */
export interface WallClock {
  date: IsoDate;
  /** `HH:mm`. */
  time: string;
}

const clocks = new Map<string, Intl.DateTimeFormat>();

/** Without a zone, the machine's, which spares a command the time that Intl takes to start. */
export function wallClock(instant: Date, timezone: string | undefined): WallClock {
  if (timezone === undefined) {
    const local = new Date(instant.getTime() - instant.getTimezoneOffset() * 60_000).toISOString();
    return { date: local.slice(0, 10), time: local.slice(11, 16) };
  }
  const parts = clockIn(timezone).formatToParts(instant);
  const { year, month, day, hour, minute } = Object.fromEntries(parts.map((part) => [part.type, part.value]));
  return { date: `${year}-${month}-${day}`, time: `${hour}:${minute}` };
}

export function isTimezone(name: string): boolean {
  try {
    clockIn(name);
    return true;
  } catch {
    return false;
  }
}

function clockIn(timeZone: string): Intl.DateTimeFormat {
  const two = "2-digit";
  const fields = { year: "numeric", month: two, day: two, hour: two, minute: two, hourCycle: "h23" } as const;
  if (!clocks.has(timeZone)) clocks.set(timeZone, new Intl.DateTimeFormat("en-US", { timeZone, ...fields }));
  return clocks.get(timeZone)!;
}

// The dates, times and durations of cells, as `2026-03-01 09:30:00`, `09:30:00` and `37:30:00`, in no time zone.
import { DAY_MS, twoDigits } from "../../values/dates.js";
import type { NumberKind } from "./number-formats.js";

/** Days from each date system's day zero to 1970. */
const [DAYS_FROM_1900, DAYS_FROM_1904] = [25_569, 24_107];
const DAY_ZERO = -DAYS_FROM_1900 * DAY_MS;
/** The day number of 29 February 1900, which Excel counts although there was none. */
const FALSE_LEAP_DAY = 60;
/** A date that was saved to 15 digits is within a tenth of this of its millisecond. */
const NOISE_MS = 0.05;

const ISO_MOMENT = /^(\d{4}-\d\d-\d\d)?(?:[T ]?(\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?(Z|[+-]\d\d:?\d\d)?$/;
const ISO_DURATION = /^(-)?P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;

/** What is finer than a millisecond is cut off, unless that leaves a second just short of whole. */
function millisecondsOf(days: number): number {
  const exact = days * DAY_MS;
  if (Math.abs(exact - Math.round(exact)) < NOISE_MS) return Math.round(exact);
  const cut = Math.floor(exact);
  return (cut + 1) % 1000 === 0 ? cut + 1 : cut;
}

function durationText(ms: number): string {
  const length = Math.abs(ms);
  if (!Number.isSafeInteger(length)) return "#DATE!";
  const [hours, minutes, seconds] = [length / 3_600_000, (length / 60_000) % 60, (length / 1000) % 60].map(Math.floor);
  const fraction = length % 1000 === 0 ? "" : `.${String(length % 1000).padStart(3, "0")}`;
  return `${ms < 0 ? "-" : ""}${String(hours).padStart(2, "0")}:${twoDigits(minutes!)}:${twoDigits(seconds!)}${fraction}`;
}

function momentText(ms: number): string {
  if (ms >= DAY_ZERO && ms < DAY_ZERO + DAY_MS) return durationText(ms - DAY_ZERO);
  const date = new Date(ms);
  if (Number.isNaN(date.getTime())) return "#DATE!";
  // Most are whole days, and `toISOString` is slow.
  const year = date.getUTCFullYear();
  if (ms % DAY_MS === 0 && year >= 1000 && year <= 9999)
    return `${year}-${twoDigits(date.getUTCMonth() + 1)}-${twoDigits(date.getUTCDate())} 00:00:00`;
  return date
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "");
}

/** `serial` counts days. */
export function serialText(serial: number, kind: Exclude<NumberKind, "number">, date1904: boolean): string {
  if (kind === "duration" || (kind === "time" && serial < 1)) return durationText(millisecondsOf(serial));
  if (date1904) return momentText(millisecondsOf(serial - DAYS_FROM_1904));
  const ms = millisecondsOf(serial - DAYS_FROM_1900);
  const day = (ms - DAY_ZERO) / DAY_MS;
  return momentText(day >= 1 && day < FALSE_LEAP_DAY ? ms + DAY_MS : ms);
}

/** For a cell that is saved as ISO 8601 text. One with an offset is given in UTC. Null if it is no such text. */
export function isoText(text: string): string | null {
  const [isDuration, minus, ...amounts] = ISO_DURATION.exec(text) ?? [];
  if (isDuration) {
    const ms = [DAY_MS, 3_600_000, 60_000, 1000].reduce((sum, unit, at) => sum + unit * Number(amounts[at] ?? 0), 0);
    return durationText(Math.round(minus ? -ms : ms));
  }
  const [, day, time, offset = "Z"] = ISO_MOMENT.exec(text) ?? [];
  if (!day && !time) return null;
  // JavaScript would take 30 February for a day in March.
  if (day && new Date(day).getUTCDate() !== Number(day.slice(8))) return null;
  const ms = Date.parse(`${day ?? "1899-12-30"}T${time ?? "00:00"}${day ? offset : "Z"}`);
  return Number.isNaN(ms) ? null : momentText(ms);
}

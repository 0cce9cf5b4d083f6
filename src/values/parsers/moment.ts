// Reads a real date and time, on the clock that its column keeps.
import { clockMs, dateOfDay, DAY_MS, dayOf, isoDate, isRealDate, monthOf, yearOf } from "../dates.js";
import { isEpoch, readEpoch } from "../epoch.js";
import { Refusal } from "../problem.js";
import type { DoubtChecks, SpeltColumn } from "../reading.js";
import { quoted } from "../text.js";
import { doubtfulCentury, noSuchDate, notADate, notAnEpoch, outsideTheYears } from "./date-advice.js";
import { fieldReader, type DateFields } from "./date-spellings.js";
import { occurrenceOf, offsetMs, zoneOffsets } from "./zone.js";

export const FRACTION_DIGITS = 6;
export const LAST_FRACTION = "9".repeat(FRACTION_DIGITS);

/** It has an `offset` only if it came with one and the column has no `zone`. */
type Moment = Omit<DateFields, "hasShortYear">;

/** Undefined outside the years 0001 to 9999. */
function momentAt(clock: number, fraction: string, offset: string): Moment | undefined {
  const day = Math.floor(clock / DAY_MS);
  const date = dateOfDay(day);
  if (date === null) return undefined;
  const seconds = (clock - day * DAY_MS) / 1000;
  return {
    year: yearOf(date),
    month: monthOf(date),
    day: dayOf(date),
    hour: Math.floor(seconds / 3600),
    minute: Math.floor(seconds / 60) % 60,
    second: seconds % 60,
    fraction,
    offset,
  };
}

/** The digits that are kept, and whether rounding them carries into the next second. */
export function shortened(fraction: string, extraDigits: SpeltColumn["extraDigits"]): [kept: string, carries: boolean] {
  if (!extraDigits || fraction.length <= FRACTION_DIGITS) return [fraction, false];
  const kept = fraction.slice(0, FRACTION_DIGITS);
  if (extraDigits === "cut" || fraction[FRACTION_DIGITS]! < "5") return [kept, false];
  return kept === LAST_FRACTION ? ["", true] : [String(Number(kept) + 1).padStart(FRACTION_DIGITS, "0"), false];
}

function isRealTime({ hour, minute, second, fraction, offset }: DateFields): boolean {
  if (offset && Number.isNaN(offsetMs(offset))) return false;
  return hour === 24 ? minute + second + Number(fraction) === 0 : hour < 24 && minute < 60 && second < 60;
}

export function momentReader(column: SpeltColumn, checks: DoubtChecks): (text: string) => Moment | Refusal {
  const { format, zone, pivot, extraDigits } = column;
  const { shortYearsUntil, onRepeatedTime } = checks;
  const kind = column.type === "date" ? "a date" : "a timestamp";
  const offsetAt = zone === undefined ? undefined : zoneOffsets(zone);

  function onZoneClock(instant: number): number {
    if (!offsetAt) return instant;
    const occurrence = onRepeatedTime && occurrenceOf(instant, offsetAt);
    if (occurrence) onRepeatedTime(occurrence);
    return instant + offsetAt(instant);
  }

  /** `time` is in whole seconds, as milliseconds since 1970: in UTC if it `isInstant`, and else as the file has it. */
  function momentOf(time: number, isInstant: boolean, fraction: string, offset = ""): Moment | undefined {
    const clockAt = isInstant ? onZoneClock : Number;
    const [kept, carries] = shortened(fraction, extraDigits);
    if (!carries) return momentAt(clockAt(time), kept, offset);
    // The last moment of 9999 often stands for "no end", and has nothing to be rounded up to.
    return momentAt(clockAt(time + 1000), kept, offset) ?? momentAt(clockAt(time), LAST_FRACTION, offset);
  }

  if (isEpoch(format)) {
    return (text) => {
      const count = readEpoch(format!, text);
      // Intl throws on an instant that is far out of range.
      const isInRange = count && dateOfDay(Math.floor(count.instant / DAY_MS)) !== null;
      return (isInRange && momentOf(count.instant, true, count.fraction)) || notAnEpoch(text, kind, format!);
    };
  }

  const readFields = fieldReader(format, pivot);
  return (text) => {
    const fields = readFields(text);
    if (!fields) return notADate(text, kind, format);
    const { year, month, day, hour, minute, second, fraction, offset } = fields;
    if (!isRealDate(year, month, day)) return noSuchDate(text);
    if (!isRealTime(fields)) {
      return new Refusal(
        "no such time",
        () => `${quoted(text)} is not a time on the clock (00:00:00 to 24:00:00). Correct it.`,
      );
    }
    if (fields.hasShortYear && shortYearsUntil && isoDate(year, month, day) > shortYearsUntil) {
      return doubtfulCentury(text, year, shortYearsUntil);
    }
    const isInstant = offset !== "" && offsetAt !== undefined;
    if (!isInstant && hour < 24 && !(extraDigits && fraction.length > FRACTION_DIGITS)) return fields;
    const clock = clockMs(isoDate(year, month, day), hour, minute, second);
    const moment = isInstant
      ? momentOf(clock - offsetMs(offset), true, fraction)
      : momentOf(clock, false, fraction, offset);
    return moment ?? outsideTheYears(text, isInstant ? zone : undefined);
  };
}

import {
  dateOfDay,
  DAY_MS,
  dayNumber,
  dayOf,
  digitsAt,
  isoDate,
  isRealDate,
  monthOf,
  twoDigits,
  yearOf,
} from "../dates.js";
import { Refusal } from "../problem.js";
import { quoted } from "../text.js";
import { formatLines, formatsThatFit, notADate } from "./date-advice.js";
import { fieldReader, type DateFields } from "./date-spellings.js";
import { offsetMs, zoneOffsets } from "./zone.js";

type Parser = (text: string) => string | Refusal;

const FRACTION_DIGITS = 6;

function startsWithIsoDate(text: string): boolean {
  return text[4] === "-" && text[7] === "-" && isRealDate(yearOf(text), monthOf(text), dayOf(text));
}

function endsWithIsoTime(text: string): boolean {
  const punctuated = text[10] === " " && text[13] === ":" && text[16] === ":";
  return punctuated && digitsAt(text, 11, 2) < 24 && digitsAt(text, 14, 2) < 60 && digitsAt(text, 17, 2) < 60;
}

function noSuchDate(text: string): Refusal {
  return new Refusal("no such date", () => {
    const fitting = formatsThatFit(text);
    const otherwise =
      fitting.length > 0 ? `, or give the column ${formatLines(fitting)} if that is how it is written` : "";
    const advice = /[1-9]/.test(text)
      ? `Correct it${otherwise}.`
      : `If it means "no value", add \`nulls: ['${text}']\` to the spec.`;
    return `${quoted(text)} is not a date on the calendar. ${advice}`;
  });
}

function moveToZone(fields: DateFields, offsetAt: (instant: number) => number): DateFields | undefined {
  const midnight = dayNumber(isoDate(fields.year, fields.month, fields.day)) * DAY_MS;
  const instant = midnight + (fields.hour * 3600 + fields.minute * 60 + fields.second) * 1000 - offsetMs(fields.offset);
  const wallClock = instant + offsetAt(instant);
  const day = Math.floor(wallClock / DAY_MS);
  const date = dateOfDay(day);
  if (date === null) return undefined;
  const seconds = (wallClock - day * DAY_MS) / 1000;
  return {
    year: yearOf(date),
    month: monthOf(date),
    day: dayOf(date),
    hour: Math.floor(seconds / 3600),
    minute: Math.floor(seconds / 60) % 60,
    second: seconds % 60,
    fraction: fields.fraction,
    offset: "",
  };
}

/** Reads a real date and time. One with an offset is moved to `zone`, if there is one. */
function momentReader(kind: "a date" | "a timestamp", format: string | undefined, zone: string | undefined) {
  const readFields = fieldReader(format);
  const offsetAt = zone === undefined ? undefined : zoneOffsets(zone);
  return (text: string): DateFields | Refusal => {
    const fields = readFields(text);
    if (!fields) return notADate(text, kind, format);
    if (!isRealDate(fields.year, fields.month, fields.day)) return noSuchDate(text);
    const realTime = fields.hour < 24 && fields.minute < 60 && fields.second < 60;
    if (!realTime || (fields.offset && Number.isNaN(offsetMs(fields.offset)))) {
      return new Refusal(
        "no such time",
        () => `${quoted(text)} is not a time on the clock (00:00:00 to 23:59:59). Correct it.`,
      );
    }
    if (!fields.offset || !offsetAt) return fields;
    return (
      moveToZone(fields, offsetAt) ??
      new Refusal("no such date", () => `${quoted(text)} is outside the years 0001 to 9999 in ${zone}. Correct it.`)
    );
  };
}

export function dateParser(format: string | undefined, zone: string | undefined): Parser {
  const readMoment = momentReader("a date", format, zone);
  return (text) => {
    if (format === undefined && text.length === 10 && startsWithIsoDate(text)) return text;
    const moment = readMoment(text.trim());
    if (moment instanceof Refusal) return moment;
    if (moment.hour + moment.minute + moment.second + Number(moment.fraction) > 0) {
      return new Refusal(
        "has a time of day",
        () =>
          `${quoted(text)} has a time of day, which a date would lose. Correct it, or make the column \`type: timestamp\`.`,
      );
    }
    return isoDate(moment.year, moment.month, moment.day);
  };
}

export function timestampParser(format: string | undefined, zone: string | undefined): Parser {
  const readMoment = momentReader("a timestamp", format, zone);
  return (text) => {
    if (format === undefined && text.length === 19 && startsWithIsoDate(text) && endsWithIsoTime(text)) return text;
    const moment = readMoment(text.trim());
    if (moment instanceof Refusal) return moment;
    const { year, month, day, hour, minute, second, fraction, offset } = moment;
    if (offset) {
      return new Refusal(
        "needs a zone",
        () =>
          `${quoted(text)} has an offset from UTC, and timestamps are kept as wall-clock time. ` +
          "Say whose clock: add `zone: UTC`, or a place such as `zone: Europe/Warsaw`, to the column.",
      );
    }
    if (Number(fraction.slice(FRACTION_DIGITS)) > 0) {
      return new Refusal(
        "finer than a microsecond",
        () =>
          `${quoted(text)} is finer than a microsecond, and nothing is rounded. ` +
          `Send ${FRACTION_DIGITS} decimals at most, or make the column \`type: text\`.`,
      );
    }
    const toSeconds = `${isoDate(year, month, day)} ${twoDigits(hour)}:${twoDigits(minute)}:${twoDigits(second)}`;
    return Number(fraction) > 0
      ? `${toSeconds}.${fraction.slice(0, FRACTION_DIGITS).padEnd(FRACTION_DIGITS, "0")}`
      : toSeconds;
  };
}

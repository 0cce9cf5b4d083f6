// Reads a time of day.
import { timeText } from "../dates.js";
import { Refusal } from "../problem.js";
import type { SpeltColumn } from "../reading.js";
import { quoted } from "../text.js";
import { finerThanKept } from "./date-advice.js";
import { timeReader } from "./date-spellings.js";
import { FRACTION_DIGITS, LAST_FRACTION, shortened } from "./moment.js";
import { notAValue } from "./not-a-value.js";

const LAST_SECOND = 86_399;

function notATime(text: string, format: string | undefined): Refusal {
  return notAValue(text, format === undefined ? "a time" : "a time in the column's format", () => {
    if (format !== undefined) return `That is \`format: "${format}"\`. Correct the value, or change the format.`;
    if (/^0[.,]\d{3,}$/.test(text))
      return "It looks like a spreadsheet's fraction of a day: format the cells as times and save the file again.";
    if (/^\d{4}-\d\d-\d\d/.test(text)) return "It has a date: correct it, or make the column `type: timestamp`.";
    const digits = /^\d{4}$/.test(text) ? "HHmm" : /^\d{6}$/.test(text) ? "HHmmss" : null;
    return `Write it like 13:45:00, or give the column ${digits ? `\`format: ${digits}\`` : "a `format`"}.`;
  });
}

function noSuchTime(text: string, isEndOfDay: boolean): Refusal {
  return new Refusal("no such time", () => {
    const advice = isEndOfDay
      ? `With no date to move on, it would become the start of its own day. If that does no harm, add \`map: { "${text}": "${text.replace("24", "00")}" }\` to the column`
      : "Correct it";
    return `${quoted(text)} is not a time of day (00:00:00 to 23:59:59). ${advice}, or make the column \`type: text\`.`;
  });
}

function hasOffset(text: string): Refusal {
  return new Refusal(
    "has an offset",
    () =>
      `${quoted(text)} has an offset from UTC, which a time would lose. Have it sent without one, or make the column \`type: text\`.`,
  );
}

export function timeParser({ format, extraDigits }: SpeltColumn): (text: string) => string | Refusal {
  const readFields = timeReader(format);
  return (padded) => {
    const text = padded.trim();
    const fields = readFields(text);
    if (!fields) return notATime(text, format);
    const { hour, minute, second, fraction, offset } = fields;
    if (!(hour < 24 && minute < 60 && second < 60))
      return noSuchTime(text, hour === 24 && minute + second + Number(fraction) === 0);
    if (offset) return hasOffset(text);
    const [kept, carries] = shortened(fraction, extraDigits);
    if (Number(kept.slice(FRACTION_DIGITS)) > 0) return finerThanKept(text, FRACTION_DIGITS);
    const seconds = hour * 3600 + minute * 60 + second;
    // The day's last moment has nothing to be rounded up to.
    if (carries && seconds === LAST_SECOND) return timeText(seconds, LAST_FRACTION);
    return timeText(seconds + Number(carries), kept);
  };
}

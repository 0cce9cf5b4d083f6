import { dayOf, digitsAt, isoDate, isRealDate, monthOf, timeText, yearOf } from "../dates.js";
import { Refusal } from "../problem.js";
import type { DoubtChecks, SpeltColumn } from "../reading.js";
import { quoted } from "../text.js";
import { finerThanKept } from "./date-advice.js";
import { FRACTION_DIGITS, momentReader } from "./moment.js";

type Parser = (text: string) => string | Refusal;

function startsWithIsoDate(text: string): boolean {
  return text[4] === "-" && text[7] === "-" && isRealDate(yearOf(text), monthOf(text), dayOf(text));
}

function endsWithIsoTime(text: string): boolean {
  const punctuated = text[10] === " " && text[13] === ":" && text[16] === ":";
  return punctuated && digitsAt(text, 11, 2) < 24 && digitsAt(text, 14, 2) < 60 && digitsAt(text, 17, 2) < 60;
}

export function dateParser(column: SpeltColumn, checks: DoubtChecks): Parser {
  const { format } = column;
  const readMoment = momentReader(column, checks);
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

export function timestampParser(column: SpeltColumn, checks: DoubtChecks): Parser {
  const { format } = column;
  const readMoment = momentReader(column, checks);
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
    if (Number(fraction.slice(FRACTION_DIGITS)) > 0) return finerThanKept(text, FRACTION_DIGITS);
    return `${isoDate(year, month, day)} ${timeText(hour * 3600 + minute * 60 + second, fraction)}`;
  };
}

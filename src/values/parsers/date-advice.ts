// What to tell an admin about a date that could not be read: most of all, which `format` would read it.
import type { IsoDate } from "../column-type.js";
import { addDays, isRealDate, yearOf } from "../dates.js";
import { Refusal } from "../problem.js";
import { quoted } from "../text.js";
import { fieldReader } from "./date-spellings.js";
import { notAValue } from "./not-a-value.js";

const joinedByEach = (...tokens: string[]): string[] => ["/", "-", ".", " "].map((between) => tokens.join(between));

const COMMON_FORMATS = [
  ...joinedByEach("dd", "MM", "yyyy"),
  ...joinedByEach("MM", "dd", "yyyy"),
  ...joinedByEach("dd", "MM", "yy"),
  ...joinedByEach("MM", "dd", "yy"),
  ...joinedByEach("yy", "MM", "dd"),
  ...joinedByEach("dd", "MMM", "yy"),
  ...["d MMMM yy", "MMM d, yy", "ddMMMyy", "ddMMyyyy", "MMddyyyy", "yyMMdd", "ddMMyy", "MMddyy"],
  ...["yyyyMMddHHmmss", "yyyyMMddHHmm", "yyyyMMdd HHmmss", "yyyyMMdd'T'HHmmss", "yyyy-MM-dd-HH.mm.ss.SSSSSS"],
];
let readers: ReturnType<typeof fieldReader>[] | undefined;

function fits(text: string, at: number): boolean {
  readers ??= COMMON_FORMATS.map((format) => fieldReader(format));
  const fields = readers[at]!(text);
  return fields !== undefined && isRealDate(fields.year, fields.month, fields.day);
}

/** Every common format starts with a number, or with a month and a day and a comma. Most text is ruled out by that. */
const MAY_FIT = /^\d|\d,/;

/** The common formats that make a real date of this text. */
export function formatsThatFit(text: string): string[] {
  return MAY_FIT.test(text) ? COMMON_FORMATS.filter((_, at) => fits(text, at)) : [];
}

function formatLines(formats: string[]): string {
  return formats.map((format) => `\`format: ${format.includes(",") ? `"${format}"` : format}\``).join(" or ");
}

export function noSuchDate(text: string): Refusal {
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

export function outsideTheYears(text: string, zone: string | undefined): Refusal {
  return new Refusal(
    "no such date",
    () => `${quoted(text)} is outside the years 0001 to 9999${zone ? ` in ${zone}` : ""}. Correct it.`,
  );
}

export function finerThanKept(text: string, decimals: number): Refusal {
  return new Refusal(
    "finer than a microsecond",
    () =>
      `${quoted(text)} is finer than a microsecond. To keep ${decimals} decimals, add \`extraDigits: cut\` ` +
      "or `extraDigits: round` to the column. To keep them all, make it `type: text`.",
  );
}

export function doubtfulCentury(text: string, year: number, until: IsoDate): Refusal {
  return new Refusal("century in doubt", () => {
    const pivot = yearOf(until) - 100;
    return (
      `${quoted(text)} would be in ${year}, over 10 years after the file's date. If it means ${year - 100}, add ` +
      `\`pivot: ${pivot}\` to the column, so that two-digit years run from ${pivot} to ${pivot + 99}. ` +
      "If such dates do lie ahead, give the column a `max`, such as `max: +50y`."
    );
  });
}

/** For as many digits as a count since 1970 has in our time. */
function epochAdvice(text: string): string | undefined {
  if (/^\d{9,10}(?:\.\d+)?$/.test(text)) return "If it counts seconds since 1970, give the column `format: epoch`.";
  return /^\d{12,13}$/.test(text)
    ? "If it counts milliseconds since 1970, give the column `format: epoch-ms`."
    : undefined;
}

export function notAnEpoch(text: string, kind: string, format: string): Refusal {
  const unit = format === "epoch" ? "seconds" : "milliseconds";
  return notAValue(text, `${kind} in the column's format`, () => {
    const advice = epochAdvice(text) ?? "Correct the value, or change the format.";
    return `That is ${formatLines([format])}, a count of ${unit} since 1970, up to the year 9999. ${advice}`;
  });
}

/** Day 0 of a spreadsheet's count of days, for dates from March 1900. */
const SPREADSHEET_EPOCH = "1899-12-30";

export function notADate(text: string, kind: "a date" | "a timestamp", format: string | undefined): Refusal {
  if (/^(?:-\d{4,}|\d{5,})-\d\d-\d\d(?: |$)/.test(text)) return outsideTheYears(text, undefined);
  if (/^[1-7]\d{4}(?:[.,]\d+)?$/.test(text)) {
    return new Refusal(
      "a spreadsheet's day number",
      () =>
        `${quoted(text)} is not ${kind}. It looks like a spreadsheet's day number for ` +
        `${addDays(SPREADSHEET_EPOCH, parseInt(text))}: format the cells as dates and save the file again.`,
    );
  }
  if (format !== undefined) {
    return notAValue(text, `${kind} in the column's format`, () => {
      const fitting = formatsThatFit(text);
      const change = fitting.length > 0 ? `set ${formatLines(fitting)}` : "change the format";
      return `That is ${formatLines([format])}. Correct the value, or ${change}.`;
    });
  }
  if (!MAY_FIT.test(text) || !COMMON_FORMATS.some((_, at) => fits(text, at))) {
    const example = kind === "a date" ? "2009-07-01" : "2009-07-01 13:45:00";
    return notAValue(
      text,
      kind,
      () => epochAdvice(text) ?? `Write it like ${example}, or give the column a \`format\`.`,
    );
  }
  return new Refusal(
    "needs a date format",
    () =>
      `${quoted(text)} is not read as ${kind} without a format, because the order of day and month, or the century, ` +
      `would be a guess. Add ${formatLines(formatsThatFit(text))} to the column.`,
  );
}

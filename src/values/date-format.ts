// Patterns such as `dd/MM/yyyy`: one table of tokens, for reading dates, writing them and finding them in names.
import type { IsoDate } from "./column-type.js";
import { digitsAt, FIRST_DATE, monthOf, twoDigits, weekdayOf } from "./dates.js";
import { epochWriter, isEpoch } from "./epoch.js";
import { UsageError } from "./errors.js";
import { escapeRegExp } from "./text.js";

export type DateField = "year" | "month" | "day" | "hour" | "minute" | "second" | "fraction" | "half" | "offset";

interface Token {
  field: DateField | "weekday";
  /** What it matches, without groups. */
  source: string;
  /** Takes `YYYY-MM-DD HH:mm:ss.ffffff`. */
  write(timestamp: string): string;
}

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const MONTH_BY_NAME = new Map([
  ["sept", 9],
  ...MONTHS.flatMap((name, at) => [name, name.slice(0, 3)].map((word) => [word.toLowerCase(), at + 1] as const)),
]);

export const monthNamed = (name: string): number | undefined => MONTH_BY_NAME.get(name.toLowerCase());
export const OFFSET_SOURCE = String.raw`(?:Z|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?|UTC|GMT)`;

const TWO = String.raw`\d{2}`;
const ONE_OR_TWO = String.raw`\d{1,2}`;
const hour12 = (timestamp: string): number => digitsAt(timestamp, 11, 2) % 12 || 12;
const monthName = (timestamp: string): string => MONTHS[monthOf(timestamp) - 1]!;
export const weekdayName = (timestamp: string): string => WEEKDAYS[weekdayOf(timestamp) - 1]!;

function numeric(letter: string, field: DateField, read: (timestamp: string) => number): Record<string, Token> {
  return {
    [letter]: { field, source: ONE_OR_TWO, write: (timestamp) => String(read(timestamp)) },
    [letter + letter]: { field, source: TWO, write: (timestamp) => twoDigits(read(timestamp)) },
  };
}

const TOKENS: Record<string, Token> = {
  yyyy: { field: "year", source: String.raw`\d{4}`, write: (timestamp) => timestamp.slice(0, 4) },
  yy: { field: "year", source: TWO, write: (timestamp) => timestamp.slice(2, 4) },
  MMMM: { field: "month", source: "[A-Za-z]{3,9}", write: monthName },
  MMM: { field: "month", source: "[A-Za-z]{3,4}", write: (timestamp) => monthName(timestamp).slice(0, 3) },
  EEEE: { field: "weekday", source: "[A-Za-z]{6,9}", write: weekdayName },
  EEE: { field: "weekday", source: "[A-Za-z]{3}", write: (timestamp) => weekdayName(timestamp).slice(0, 3) },
  ...numeric("M", "month", monthOf),
  ...numeric("d", "day", (timestamp) => digitsAt(timestamp, 8, 2)),
  ...numeric("H", "hour", (timestamp) => digitsAt(timestamp, 11, 2)),
  ...numeric("h", "hour", hour12),
  ...numeric("m", "minute", (timestamp) => digitsAt(timestamp, 14, 2)),
  ...numeric("s", "second", (timestamp) => digitsAt(timestamp, 17, 2)),
  a: { field: "half", source: "[AaPp][Mm]", write: (timestamp) => (digitsAt(timestamp, 11, 2) < 12 ? "AM" : "PM") },
};

function tokenNamed(name: string): Token | undefined {
  if (/^S{1,9}$/.test(name)) {
    const write = (timestamp: string) => timestamp.slice(20).padEnd(9, "0").slice(0, name.length);
    return { field: "fraction", source: String.raw`\d{1,9}`, write };
  }
  // A stored timestamp is wall-clock time, and has no offset to write.
  if (/^(?:X{1,3}|Z{1,3})$/.test(name)) return { field: "offset", source: `${OFFSET_SOURCE}?`, write: () => "" };
  return TOKENS[name.replace(/[YD]/g, (capital) => capital.toLowerCase())];
}

function badFormat(format: string, reason: string): UsageError {
  return new UsageError(`The date format "${format}" ${reason}`);
}

/** A format's tokens, and the literal text between them. */
function piecesOf(format: string): (Token | string)[] {
  const pieces = [...format.matchAll(/'((?:[^']|'')*)'|([A-SU-Za-z])\2*|[^]/g)].map(([piece, literal, letter]) => {
    if (piece === "'") throw badFormat(format, "has a quote that is never closed.");
    if (literal !== undefined) return literal.replaceAll("''", "'") || "'";
    const token = letter ? tokenNamed(piece) : piece;
    if (token) return token;
    throw badFormat(
      format,
      `has "${piece}", which is none of yyyy yy MMMM MMM MM M dd d EEEE EEE HH H hh h mm ss SSS a XXX. ` +
        "Put literal letters in single quotes.",
    );
  });
  const fields = fieldsOf(pieces);
  if (fields.includes("minute") && !fields.includes("hour")) {
    throw badFormat(format, "has minutes (mm) but no hour. The month is MM.");
  }
  return pieces;
}

const fieldsOf = (pieces: (Token | string)[]) =>
  pieces.flatMap((piece) => (typeof piece === "string" ? [] : piece.field));

/** Picks the writer of dates, times or timestamps in one format. Only an epoch needs to know the `zone` that they are in. */
export function dateFormatter(format: string, zone?: string): (date: string) => string {
  if (isEpoch(format)) return epochWriter(format, zone);
  const pieces = piecesOf(format);
  return (date) => {
    const timestamp = date[2] === ":" ? `${FIRST_DATE} ${date}` : date.length === 10 ? `${date} 00:00:00` : date;
    return pieces.map((piece) => (typeof piece === "string" ? piece : piece.write(timestamp))).join("");
  };
}

export function formatDate(date: IsoDate, format: string): string {
  return dateFormatter(format)(date);
}

/** The source of a regular expression, without capturing groups, that matches a date in this format. */
export function datePatternSource(format: string): string {
  return piecesOf(format)
    .map((piece) => (typeof piece === "string" ? escapeRegExp(piece) : piece.source))
    .join("");
}

export function hasShortYear(format: string | undefined): boolean {
  return format !== undefined && !isEpoch(format) && piecesOf(format).includes(TOKENS.yy!);
}

/** A file's name may give only a month. Its format can then be read with a day put first. */
export function withDay(format: string): string {
  return fieldsOf(piecesOf(format)).includes("day") ? format : `d ${format}`;
}

const DATE_FIELDS = ["year", "month", "day"] as const;

function checkReadable(format: string, pieces: (Token | string)[], kind: "date" | "time"): void {
  const fields = fieldsOf(pieces);
  const twice = fields.find((field, at) => fields.indexOf(field) !== at);
  if (twice) throw badFormat(format, `has the ${twice} twice.${twice === "month" ? " Minutes are mm." : ""}`);
  const absent = kind === "date" && DATE_FIELDS.find((field) => !fields.includes(field));
  if (absent) throw badFormat(format, `has no ${absent}. It needs a year, a month and a day, as in dd/MM/yyyy.`);
  if (kind === "time" && (!fields.includes("hour") || DATE_FIELDS.some((field) => fields.includes(field))))
    throw badFormat(format, "is not that of a time, which has an hour and no date, as in HH:mm. Minutes are mm.");
  const twelveHour = pieces.includes(TOKENS.h!) || pieces.includes(TOKENS.hh!);
  if (twelveHour !== fields.includes("half")) {
    throw badFormat(format, "needs either HH, for the hours 0 to 23, or both hh and a, for AM and PM.");
  }
  const widths = pieces.map((piece) => (typeof piece === "string" ? "-" : piece.source)).join("");
  if (widths.replaceAll(TWO, "").includes(ONE_OR_TWO + ONE_OR_TWO)) {
    throw badFormat(format, "has two fields of one or two digits with no separator, so 112 has two meanings.");
  }
  const needs = { second: "minute", fraction: "second", offset: "hour" } as const;
  for (const [field, needed] of Object.entries(needs)) {
    if (fields.includes(field as DateField) && !fields.includes(needed)) {
      throw badFormat(format, `has the ${field} but no ${needed}.`);
    }
  }
}

/** Spreadsheets drop the leading zeros of days, months and hours. Between separators that changes no meaning. */
function sourceAmong(pieces: (Token | string)[], at: number): string {
  const isDigits = (piece: Token | string | undefined) => /^(?:\d|\\d)/.test((piece as Token)?.source ?? piece ?? "");
  const { field, source } = pieces[at] as Token;
  const mayBeShort = ["day", "month", "hour"].includes(field) && source === TWO;
  return mayBeShort && !isDigits(pieces[at - 1]) && !isDigits(pieces[at + 1]) ? ONE_OR_TWO : source;
}

/** Literal text, or a field with the digits that it is read from, if it is a number. */
export type FormatPart = string | { field: Token["field"]; digits: { least: number; most: number } | null };

export function formatParts(format: string): FormatPart[] {
  return piecesOf(format).map((piece, at, pieces) => {
    if (typeof piece === "string") return piece;
    const [, least, most = least] = /^\\d\{(\d),?(\d)?\}$/.exec(sourceAmong(pieces, at)) ?? [];
    return { field: piece.field, digits: least ? { least: Number(least), most: Number(most) } : null };
  });
}

/** The source of a regular expression that reads this format, and the field of each of its groups. */
export function readingPattern(
  format: string,
  kind: "date" | "time" = "date",
): { source: string; fields: DateField[] } {
  const pieces = piecesOf(format);
  checkReadable(format, pieces, kind);
  const sources = pieces.map((piece, at) => {
    // An offset may be left out, and the space before it too.
    if (piece === " " && (pieces[at + 1] as Token | undefined)?.field === "offset") return String.raw`\s{0,2}`;
    if (typeof piece === "string") return piece === " " ? String.raw`\s{1,2}` : escapeRegExp(piece);
    if (piece.field === "weekday") return piece.source;
    return `(${sourceAmong(pieces, at)})`;
  });
  return { source: sources.join(""), fields: fieldsOf(pieces).filter((field) => field !== "weekday") };
}

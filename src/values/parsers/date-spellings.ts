// Splits a date, with or without a time, into its fields. Whether they make a real moment is judged by the caller.
import { monthNamed, OFFSET_SOURCE, readingPattern, type DateField } from "../date-format.js";

export interface DateFields {
  year: number;
  /** Whether the century was left out. */
  hasShortYear: boolean;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  fraction: string;
  offset: string;
}

type TimeFields = Omit<DateFields, "year" | "hasShortYear" | "month" | "day">;

interface Spelling {
  pattern: RegExp;
  /** The pattern's group for each field; one that it lacks has -1. */
  groups: Record<DateField, number>;
}

/** Two-digit years run from 1950 to 2049, as in SQL Server. */
const DEFAULT_PIVOT = 1950;

const CLOCK = String.raw`(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,12}))?)?\s?([AP]M)?\s?(${OFFSET_SOURCE})?`;
const TIME = String.raw`(?:(?:T|,?\s{1,2})${CLOCK})?`;
const TIME_FIELDS: DateField[] = ["hour", "minute", "second", "fraction", "half", "offset"];

function spelling(source: string, fields: DateField[]): Spelling {
  const hasTime = fields.includes("hour");
  const all = hasTime ? fields : [...fields, ...TIME_FIELDS];
  const groups = ["year", "month", "day", ...TIME_FIELDS].map((field) => [
    field,
    all.indexOf(field as DateField) + 1 || -1,
  ]);
  return { pattern: new RegExp(`^${source}${hasTime ? "" : TIME}$`, "i"), groups: Object.fromEntries(groups) };
}

/** The spellings that have one meaning everywhere, and so need no `format`. */
const PLAIN_SPELLINGS = [
  spelling(String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`, ["year", "month", "day"]),
  spelling(String.raw`(\d{4})(\d\d)(\d\d)`, ["year", "month", "day"]),
  spelling(String.raw`(\d\d?)\.\s?(\d\d?)\.\s?(\d{4})`, ["day", "month", "year"]),
  spelling(String.raw`(\d\d?)(?:st|nd|rd|th)?[-/\s]?([a-z]{3,9})\.?,?[-/\s]?(\d{4})`, ["day", "month", "year"]),
  spelling(String.raw`([a-z]{3,9})\.?\s{1,2}(\d\d?)(?:st|nd|rd|th)?(?:,\s?|\s)(\d{4})`, ["month", "day", "year"]),
  spelling(String.raw`(\d{4})[-/\s]([a-z]{3,9})[-/\s](\d\d?)`, ["year", "month", "day"]),
];

function hourOfDay(hour: number, half: string | undefined): number {
  if (!half) return hour;
  return hour < 1 || hour > 12 ? NaN : (hour % 12) + (half.toUpperCase() === "PM" ? 12 : 0);
}

function read({ pattern, groups }: Spelling, text: string, pivot: number): DateFields | undefined {
  const match = pattern.exec(text);
  if (!match) return undefined;
  const monthText = match[groups.month] ?? "";
  const month = monthText.length > 2 ? monthNamed(monthText) : Number(monthText);
  if (month === undefined) return undefined;
  const yearText = match[groups.year] ?? "";
  const year = Number(yearText);
  const hasShortYear = yearText.length <= 2;
  return {
    year: hasShortYear ? pivot + ((year + 100 - (pivot % 100)) % 100) : year,
    hasShortYear,
    month,
    day: Number(match[groups.day]),
    hour: hourOfDay(Number(match[groups.hour] ?? 0), match[groups.half]),
    minute: Number(match[groups.minute] ?? 0),
    second: Number(match[groups.second] ?? 0),
    fraction: match[groups.fraction] ?? "",
    offset: match[groups.offset] ?? "",
  };
}

/** Reads a time that has no date. */
export function timeReader(format: string | undefined): (text: string) => TimeFields | undefined {
  const { source, fields } =
    format === undefined ? { source: CLOCK, fields: TIME_FIELDS } : readingPattern(format, "time");
  const stated = spelling(source, fields);
  return (text) => read(stated, text, DEFAULT_PIVOT);
}

/** Reads `format` alone if there is one, and else the plain spellings. */
export function fieldReader(
  format: string | undefined,
  pivot = DEFAULT_PIVOT,
): (text: string) => DateFields | undefined {
  if (format !== undefined) {
    const { source, fields } = readingPattern(format);
    const stated = spelling(source, fields);
    return (text) => read(stated, text, pivot);
  }
  return (text) => {
    for (const plain of PLAIN_SPELLINGS) {
      const fields = read(plain, text, pivot);
      if (fields) return fields;
    }
    return undefined;
  };
}

// Follows a column's values, and keeps each way of reading them that has fitted every one so far.
import { valueParser } from "../values/parse.js";
import { formatsThatFit } from "../values/parsers/date-advice.js";
import { addNumber, numberReadings, type NumberReading } from "./number-profile.js";

export interface DateReading {
  settings: { type: "date" | "timestamp"; format?: string; zone?: string };
  parse: ReturnType<typeof valueParser>;
}

export interface Profile {
  /** The first value that is not one of the `blanks`. */
  example?: string;
  /** The value that ended a run of numbers or dates. */
  misfit?: string;
  longest: number;
  /** Words found that senders use for "no value". */
  blanks: Set<string>;
  /** The distinct values in lower case, while there are few. */
  words: Set<string> | null;
  numbers: NumberReading[];
  /** The plainest first. */
  dates: DateReading[];
}

const BLANKS = new Set(["NULL", "null", "Null", "NA", "N/A", "n/a", "#N/A", "NaN", "None", "\\N", "-", ".", "?"]);
const FEW_WORDS = 6;

export function newProfile(): Profile {
  return { longest: 0, blanks: new Set(), words: new Set(), numbers: numberReadings(), dates: [] };
}

/** `length` is the value's before it was trimmed. */
export function addValue(profile: Profile, text: string, length: number): void {
  if (length > profile.longest) profile.longest = length;
  if (text === "") return;
  if (text.length <= 4 && BLANKS.has(text)) return void profile.blanks.add(text);
  if (profile.example === undefined) [profile.example, profile.dates] = [text, dateReadings(text)];
  if (profile.words && profile.words.add(text.toLowerCase()).size > FEW_WORDS) profile.words = null;
  if (profile.numbers.length + profile.dates.length === 0) return;
  for (const reading of profile.numbers)
    if (!addNumber(reading, text)) profile.numbers = profile.numbers.filter((other) => other !== reading);
  if (profile.dates.length > 0) profile.dates = fittingDates(profile.dates, text);
  if (profile.numbers.length + profile.dates.length === 0 && text !== profile.example) profile.misfit = text;
}

/** In one format, what fits a date fits a timestamp, and that fits one with a zone, so those need no trial. */
function fittingDates(readings: DateReading[], text: string): DateReading[] {
  if (readings[0]!.settings.format === readings.at(-1)!.settings.format && isDateIn(readings[0]!, text))
    return readings;
  let fitted: DateReading | undefined;
  return readings.filter((reading) => {
    if (fitted && fitted.settings.format === reading.settings.format) return true;
    if (isDateIn(reading, text)) fitted = reading;
    return fitted === reading;
  });
}

function dateReadings(example: string): DateReading[] {
  return [undefined, ...formatsThatFit(example)].flatMap((format) =>
    ([{ type: "date" }, { type: "timestamp" }, { type: "timestamp", zone: "UTC" }] as const).map((kind) => {
      const settings = { ...kind, format };
      return { settings, parse: valueParser(settings) };
    }),
  );
}

function isDateIn({ parse }: DateReading, text: string): boolean {
  const date = parse(text);
  // Many numbers of eight digits would be dates in some far year.
  return typeof date === "string" && (/^(19|20|9999|0001)/.test(date) || /\D/.test(text));
}

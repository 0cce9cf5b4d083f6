// Follows a column's values, and keeps each way of reading them that has fitted every one so far.
import { valueParser } from "../values/parse.js";
import { formatsThatFit } from "../values/parsers/date-advice.js";
import { addNumber, numberIn, numberReadings, type NumberReading } from "./number-profile.js";

export interface DateReading {
  settings: { type: "date" | "time" | "timestamp"; format?: string; zone?: string };
  parse: ReturnType<typeof valueParser>;
}

export interface Profile {
  /** The first value that is not one of the `blanks`. */
  example?: string;
  /** The value that ended a run of numbers or dates. */
  misfit?: string;
  longest: number;
  /** The last value, and how many runs of equal values there have been. */
  runs: { last: string; count: number };
  /** Words found that senders use for "no value". */
  blanks: Set<string>;
  /** The spellings found of a date that is all zeros, which some databases write for "no date". */
  zeroDates: Set<string>;
  /** Whether any value is written `="…"`, and whether any holds one of those two characters itself. */
  formulas: { found: boolean; clash: boolean };
  /** Of the first values: how many there were, and how many look like numbers or dates, readable or not. */
  looks: { seen: number; typed: number };
  /** The distinct values in lower case, while there are few. */
  words: Set<string> | null;
  numbers: NumberReading[];
  /** The plainest first. */
  dates: DateReading[];
}

const BLANKS = new Set(["NULL", "null", "Null", "NA", "N/A", "n/a", "#N/A", "NaN", "None", "\\N", "-", ".", "?"]);
const FEW_WORDS = 6;
const LOOKED_AT = 200;
const ZERO_DATE = /^(0000[-/.]00[-/.]00|00[-/.]00[-/.]0000)([ T]00:00(:00(\.0+)?)?)?$/;
/** How exports keep a spreadsheet from dropping leading zeros. */
const TEXT_FORMULA = /^="(.*)"$/s;

export const looksTyped = (text: string): boolean =>
  /^[-+(]?(\p{Sc} ?-?)?\d[\d.,:/ T+Z)'-]*(%|\p{Sc}|[AP]M)?$/u.test(text);

export function newProfile(): Profile {
  return {
    longest: 0,
    runs: { last: "", count: 0 },
    blanks: new Set(),
    zeroDates: new Set(),
    formulas: { found: false, clash: false },
    looks: { seen: 0, typed: 0 },
    words: new Set(),
    numbers: numberReadings(),
    dates: [],
  };
}

/** Returns the field's value: trimmed, out of its formula, and empty for a date of zeros. */
export function addField(profile: Profile, field: string): string {
  if (field.length > profile.longest) profile.longest = field.length;
  let text = field.trim();
  const inFormula = text[0] === "=" ? TEXT_FORMULA.exec(text)?.[1] : undefined;
  if (inFormula !== undefined) [text, profile.formulas.found] = [inFormula.trim(), true];
  profile.formulas.clash ||= text.includes("=") || text.includes('"');
  if (inFormula === undefined && text[0] === "0" && text[1] === "0" && ZERO_DATE.test(text)) {
    profile.zeroDates.add(text);
    return "";
  }
  if (text !== "") addValue(profile, text);
  return text;
}

/** Whether this value would turn a column of numbers or dates into text. */
export function breaksType({ example, numbers, dates }: Profile, text: string): boolean {
  if (example === undefined || numbers.length + dates.length === 0 || text === "" || BLANKS.has(text)) return false;
  if (TEXT_FORMULA.test(text)) return false;
  return !numbers.some(({ mark }) => numberIn(text, mark) !== null) && !dates.some((date) => isDateIn(date, text));
}

function addValue(profile: Profile, text: string): void {
  if (text.length <= 4 && BLANKS.has(text)) return void profile.blanks.add(text);
  const { looks, runs } = profile;
  if (text !== runs.last) [runs.last, runs.count] = [text, runs.count + 1];
  if (looks.seen < LOOKED_AT) [looks.seen, looks.typed] = [looks.seen + 1, looks.typed + Number(looksTyped(text))];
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
  if (/^\d\d?:\d\d/.test(example)) return [{ settings: { type: "time" }, parse: valueParser({ type: "time" }) }];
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

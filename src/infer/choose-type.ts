// From what a column's values allow, to its line in the spec. Text loses nothing, so whatever is in doubt stays text.
import { sqlName } from "../spec/sql-name.js";
import { DOUBLE_DIGITS, type TypeName } from "../values/column-type.js";
import { MAX_PRECISION } from "../values/number-range.js";
import { quoted } from "../values/text.js";
import type { Mark, NumberReading } from "./number-profile.js";
import { type DateReading, looksTyped, type Profile } from "./profile.js";

export interface Choice {
  settings: { type: TypeName } & Record<string, unknown>;
  /** What the admin should settle. */
  note?: string;
}

/** How the file's other columns are written, which settles a column that could be read two ways. */
export interface Habits {
  /** Shown by another column's values. */
  mark?: Mark;
  /** Suggested by the separator or the dates. */
  likelyMark?: Mark;
  formats: string[];
}

const LENGTHS = [10, 20, 50, 100, 200, 400, 1000, 2000, 4000];
const SPARE_DIGITS = 2;
/** An integer column holds any number of up to this many digits. */
export const INTEGER_DIGITS = 18;
const BOOLEAN_PAIRS = [
  ["yes", "no"],
  ["y", "n"],
  ["t", "f"],
];
const CODE_NAME = /(^|_)(zip|zipcode|postcode|postal|phone|telephone|mobile|fax|ssn)(_|$)/;
const COORDINATE_NAME = /(^|_)(lat|latitude|lon|long|lng|longitude)(_?(deg|degrees|dd|\d))?$|^(latitude|longitude)_/;
const DATE_NAME = /date|datum|time|birth|(^|_)(dt|day|dob|on|at|from|to|since|until)(_|$)/;
const SHORT_YEARS =
  "years are read as 1950 to 2049, and refused if over 10 years ahead; if some are, add pivot: the first of their hundred years";

export function habitsOf(profiles: Profile[], delimiter: string, titles: string[]): Habits {
  const proven = profiles.filter(({ numbers, dates }) => numbers.length === 1 && dates.length === 0);
  const marks = new Set(proven.map(({ numbers }) => numbers[0]!.mark));
  const texts = [...titles, ...profiles.map(({ example = "" }) => example)];
  const continental = delimiter === ";" || texts.some((text) => /^\d\d?\. ?\d\d?\. ?\d{4}\b/.test(text));
  return {
    mark: marks.size === 1 ? [...marks][0] : undefined,
    likelyMark: continental ? "," : delimiter === "," ? "." : undefined,
    formats: profiles.map(({ dates }) => formatsOf(dates)).flatMap((formats) => (formats.length === 1 ? formats : [])),
  };
}

export function chooseType(name: string, profile: Profile, habits: Habits): Choice {
  const { found, clash } = profile.formulas;
  if (found && clash) {
    const note = `values keep their ="…": strip: '="' would remove it, but also each = and " within a value`;
    return { settings: textSettings(profile), note };
  }
  const choice = choiceByValues(name, profile, habits);
  if (!found) return choice;
  return { settings: { ...choice.settings, strip: '="' }, note: choice.note ?? 'strip removes the ="…" around values' };
}

export function textSettings({ longest }: Profile): Choice["settings"] {
  return { type: "text", length: LENGTHS.find((length) => length >= 2 * longest) };
}

function choiceByValues(name: string, profile: Profile, habits: Habits): Choice {
  const blanks = [...profile.blanks];
  const typed = profile.example === undefined ? null : typedChoice(sqlName(name), profile, habits);
  if (typed && "settings" in typed) {
    const map = blanks.length > 0 ? new Map(blanks.map((blank) => [blank, null])) : undefined;
    return { ...typed, settings: { ...typed.settings, map } };
  }
  if (profile.example === undefined && blanks.length === 0)
    return { settings: { type: "text" }, note: "always empty here, so its type is not known" };
  const word = blanks.find((blank) => /^(null|\\N)$/i.test(blank));
  return {
    settings: textSettings(profile),
    note: typed?.note ?? (word && `${word} is kept as text; if it means no value, add nulls: ['${word}'] to the spec`),
  };
}

/** A note alone says why the column stays text. */
function typedChoice(name: string, profile: Profile, habits: Habits): Choice | { note: string } | null {
  const { example = "", misfit, words, numbers, dates } = profile;
  if (words && isBoolean([...words])) return { settings: { type: "boolean" } };
  if (CODE_NAME.test(name)) return null;
  const isDigits = /^\d+$/.test(example);
  const isPlainDate = dates.length > 0 && dates[0]!.settings.format === undefined;
  if (dates.length > 0 && (!isDigits || DATE_NAME.test(name))) return dateChoice(dates, example, habits);
  if (isPlainDate && !/(^|_)(id|no|nr|key|number)$/.test(name)) {
    return { ...dateChoice(dates, example, habits), note: `${example} is taken for a date; if it is not, use integer` };
  }
  const degrees = COORDINATE_NAME.test(name) && numbers.find(({ wholeDigits, scale }) => wholeDigits <= 3 && scale > 0);
  if (degrees) return { settings: { type: "float", decimalMark: degrees.mark } };
  if (numbers.length > 0) return numberChoice(numbers, example, habits);
  if (misfit !== undefined) return { note: `text, because of ${quoted(misfit)}` };
  if (/^\d([.,]\d+)?e[-+]\d+$/i.test(example)) return { note: `${example} may be a number that has lost digits` };
  return unreadNote(profile);
}

/** For a column whose first value was no number or date, though most of its values look like one. */
function unreadNote({ example = "", looks }: Profile): { note: string } | null {
  // Digits alone that are no number have leading zeros: they are a code, and text is right for it.
  if (2 * looks.typed < looks.seen || /^\+?[\d ]+$/.test(example)) return null;
  if (!looksTyped(example)) return { note: `text, because of ${quoted(example)}` };
  if (/:\d\d[.,]\d{7}/.test(example))
    return { note: "text, because a timestamp keeps six decimals; for one, add extraDigits: cut" };
  const sign = /[%\p{Sc}]/u.exec(example)?.[0];
  const advice = sign ? `for a number, add strip: "${sign}"` : "a date or time of another form needs a format";
  return { note: `text, because ${quoted(example)} is no plain number or date; ${advice}` };
}

function isBoolean(words: string[]): boolean {
  const pair = BOOLEAN_PAIRS.find((pair) => pair.every((word) => words.includes(word))) ?? ["true", "false"];
  return words.every((word) => pair.includes(word));
}

/** None where the dates need no format. */
function formatsOf(dates: DateReading[]): string[] {
  const formats = new Set(dates.map(({ settings }) => settings.format));
  return formats.has(undefined) ? [] : ([...formats] as string[]);
}

function dateChoice(dates: DateReading[], example: string, habits: Habits): Choice | { note: string } {
  const fitting = formatsOf(dates);
  const formats = fitting.length > 1 ? fitting.filter((format) => habits.formats.includes(format)) : fitting;
  if (fitting.length > 1 && formats.length !== 1) {
    const settings = `type: ${dates[0]!.settings.type}, format: ${fitting.join(" or ")}`;
    return { note: `the order in ${quoted(example)} is not known; make it ${settings}` };
  }
  const { settings } = dates.find(({ settings }) => settings.format === formats[0])!;
  if (settings.type === "time" && !/:.*:|[AP]M/i.test(example))
    return { settings, note: `${example} is taken for hours and minutes of the day; if it is not, use text` };
  if (settings.zone) return { settings, note: "times come with an offset; name the zone to keep them in" };
  const hasShortYear = settings.format !== undefined && !settings.format.includes("yyyy");
  return { settings, note: hasShortYear ? SHORT_YEARS : undefined };
}

function numberChoice(readings: NumberReading[], example: string, habits: Habits): Choice | { note: string } {
  const inDoubt = readings.length > 1 && readings[0]!.punctuated;
  const reading = inDoubt ? readings.find(({ mark }) => mark === (habits.mark ?? habits.likelyMark)) : readings[0];
  // Taking a mark for thousands on a mere likelihood could make each value a thousand times too large.
  if (!reading || (inDoubt && !habits.mark && reading.scale === 0)) {
    return {
      note: `values such as ${quoted(example)} have thousands or decimals; make it a number with a decimalMark`,
    };
  }
  const { mark, scale, wholeDigits, punctuated } = reading;
  const decimalMark = punctuated ? mark : undefined;
  const isGuess = inDoubt && !habits.mark;
  const note = isGuess ? `"${mark}" is taken for the decimal mark, which the values do not prove` : undefined;
  if (scale === 0 && wholeDigits <= INTEGER_DIGITS) return { settings: { type: "integer", decimalMark }, note };
  if (scale === 0 || wholeDigits + scale > MAX_PRECISION) return { note: "too many digits for a number" };
  const digits = Math.min(wholeDigits + SPARE_DIGITS + scale, MAX_PRECISION);
  return {
    settings: { type: "decimal", scale, precision: digits > DOUBLE_DIGITS ? digits : undefined, decimalMark },
    note,
  };
}

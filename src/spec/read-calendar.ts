// The calendar settings that specs, jobs and gateway.yaml share.
import * as z from "zod";
import { CALENDAR_DAYS, calendarOf, WEEKDAYS, type Calendar, type Days, type Weekday } from "../calendar/calendar.js";
import { parseDeadline, spellDeadline } from "../calendar/deadline.js";
import type { YamlFile } from "./yaml/file.js";
import { didYouMean, type YamlPath } from "./yaml/messages.js";
import { filledText, textThat } from "./yaml/setting-types.js";

type Written = string | string[];
type File = Pick<YamlFile<unknown>, "errorAt">;

const FULL_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const A_LIST = "a list such as [mon, thu] or [1, 15]";

/** A name or a list. The built-in names are spelt out so that an editor offers them. */
export const daysSetting = z.union([z.enum(CALENDAR_DAYS), filledText, z.array(z.string())]);

/** A deadline in its one spelling, or one of these words. */
export function deadlineSetting(...words: string[]) {
  const forms = 'a time such as "06:30", or days and a time such as "+0d 18:00" or "+3wd 08:00" (working days)';
  return textThat(
    (text) => words.includes(text) || parseDeadline(text) !== null,
    [forms, ...words].join(", or "),
  ).transform((text) => (words.includes(text) ? text : spellDeadline(parseDeadline(text)!)));
}

/** What a spec or a job says under `calendar`. Null for a name that is not one of `known`. */
export function findCalendar(file: File, path: YamlPath, written: Written, known: Map<string, Calendar>) {
  const named = typeof written === "string" ? known.get(written) : undefined;
  if (named) return named;
  const list = listIn(file, path, written);
  return list && calendarOf(list);
}

/** Follows the sentence that says that no calendar has this name. */
export function calendarAdvice(name: string, known: Map<string, Calendar>): string {
  const names = [...known.keys()];
  return `${didYouMean(name, names)} Use one of ${names.join(", ")}, or ${A_LIST}, or add it to calendars in gateway.yaml.`;
}

/** What a calendar of gateway.yaml says under `days`. */
export function readDays(file: File, path: YamlPath, written: Written): Days {
  const days = CALENDAR_DAYS.find((name) => name === written) ?? listIn(file, path, written);
  if (days) return days;
  const wanted = `one of ${CALENDAR_DAYS.join(", ")}, or ${A_LIST}`;
  const hint = didYouMean(String(written), CALENDAR_DAYS);
  throw file.errorAt(path, `${path.join(".")} must be ${wanted}, not "${String(written)}".${hint}`);
}

/** One day needs no brackets. Null for any other lone word. */
function listIn({ errorAt }: File, path: YamlPath, written: Written): Weekday[] | number[] | null {
  if (typeof written === "string" && dayIn(written) === null) return null;
  const setting = path.join(".");
  const items = [written].flat();
  if (items.length === 0) throw errorAt(path, `${setting} lists no day. Give it ${A_LIST}.`);
  const days = items.map((item, index) => {
    const day = dayIn(item);
    if (day !== null) return day;
    const wanted = `a weekday (${WEEKDAYS.join(", ")}) nor a day of the month (1 to 31)`;
    throw errorAt([...path, index], `"${item}" in ${setting} is neither ${wanted}.${hintFor(item)}`);
  });
  const twice = days.findIndex((day, index) => days.indexOf(day) < index);
  if (twice >= 0) throw errorAt([...path, twice], `${setting} lists ${days[twice]} twice. Remove one.`);
  const weekdays = WEEKDAYS.filter((day) => days.includes(day));
  if (weekdays.length === days.length) return weekdays;
  if (weekdays.length === 0) return days.map(Number).sort((a, b) => a - b);
  throw errorAt(path, `${setting} mixes weekdays with days of the month. List only one kind.`);
}

function dayIn(text: string): Weekday | number | null {
  if (/^(0?[1-9]|[12]\d|3[01])$/.test(text)) return Number(text);
  const start = text.toLowerCase();
  return (start.length >= 3 && WEEKDAYS[FULL_WEEKDAYS.findIndex((name) => name.startsWith(start))]) || null;
}

function hintFor(item: string): string {
  if (/^(last|-1|month-end)$/i.test(item)) return " For the last day of every month, write 31.";
  if (CALENDAR_DAYS.some((name) => name === item)) return ` Write ${item} alone, without brackets.`;
  if (/\w[-. ]+\w/.test(item)) return " List each day, with commas between them.";
  return didYouMean(item, WEEKDAYS);
}

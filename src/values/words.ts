// Numbers, counts and problems as people read them, the same in a report and on a terminal.
import type { IsoDate } from "./column-type.js";
import type { Counts } from "./feed.js";
import type { Problem } from "./problem.js";
import { visible } from "./visible.js";

/** By hand, because Intl takes longer to start than most commands take to run. */
export const number = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** `a, b, c and 2 more` */
export function listed(items: (string | number)[], most = 10): string {
  const more = items.length - most;
  return items.slice(0, most).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

export function countsInWords({ received, ...rest }: Counts): string {
  const parts = Object.entries(rest).filter(([, count]) => count > 0);
  return [`${number(received)} received`, ...parts.map(([name, count]) => `${number(count)} ${name}`)].join(", ");
}

/** Starts the message of a record that shares its line, and so has a line number that no editor would show. */
export const recordInWords = (record: number, path: string | null, line: number): string =>
  `Record ${record}${path === null ? "" : ` of ${path}`}, on line ${line}: `;

/** `line 4, DOB: "PUBLIC" is not a date.` */
export function problemInWords({
  file,
  line,
  column,
  message,
}: Pick<Problem, "file" | "line" | "column" | "message">): string {
  const place = [file, line !== null && !/^Record \d/.test(message) && `line ${line}`, column]
    .filter(Boolean)
    .join(", ");
  return visible(place ? `${place}: ${message}` : message);
}

/** `ACCOUNT_NO 17, CURRENCY EUR` */
export function keyInWords(key: Record<string, string | null>): string {
  return Object.entries(key)
    .map(([name, value]) => `${name} ${value ?? "NULL"}`)
    .join(", ");
}

/** A delivery by its first file, and how many it has in all: `a.csv and 2 more`. */
export const withOthers = (name: string, files = 1): string =>
  files > 1 ? `${name} and ${number(files - 1)} more` : name;

/** One date, or `FROM..TO`. */
export function datesInWords(from: IsoDate | null | undefined, to: IsoDate): string {
  return from && from !== to ? `${from}..${to}` : to;
}

/** An ISO instant as `2009-07-01 13:45:00`. */
export const instantInWords = (instant: string): string => instant.slice(0, 19).replace("T", " ");

export const capital = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);

// What a sample's name says: its date, the pattern that later names will follow, and a name for the entity.
import { withoutPgpEnding } from "../pgp/names.js";
import { sqlName } from "../spec/sql-name.js";
import type { IsoDate } from "../values/column-type.js";
import { datePatternSource } from "../values/date-format.js";
import { valueParser } from "../values/parse.js";

/** A text, cut at its date. */
interface Split {
  before: string;
  spelt: string;
  date: IsoDate;
  after: string;
}

const joinedByEach = (...tokens: string[]) => ["-", "_", ".", ""].map((between) => tokens.join(between));
/** A format counts only where no other in its group fits too. */
const FORMAT_GROUPS = [
  joinedByEach("yyyy", "MM", "dd"),
  ["dd.MM.yyyy", ...joinedByEach("dd", "MMM", "yyyy")],
  [...joinedByEach("dd", "MM", "yyyy"), ...joinedByEach("MM", "dd", "yyyy")],
];
/** How a header or a trailer may spell a date. */
export const LINE_DATE_FORMATS = [...FORMAT_GROUPS.flat(), "yyyy/MM/dd", "dd/MM/yyyy", "MM/dd/yyyy", "yyMMdd"];
const LONGEST_ENTITY = 40;

/** A time of day may follow a date without a break. In a name, so may an hour or a short number. */
const AFTER_DATE = { line: "\\d{4}|\\d{6}", name: "\\d{2,4}|\\d{6}" };

/** A spec's pattern need not say that a file is packed or encrypted. */
export const withoutPacking = (name: string): string => withoutPgpEnding(name).replace(/\.(gz|zip)$/i, "");

/** Null unless every name holds a date, and all in one form. */
export function datedName(names: string[]): { format: string; splits: Split[] } | null {
  for (const formats of [...FORMAT_GROUPS, ["yyyy/MM/dd"]]) {
    const fitting = formats.flatMap((format) => {
      const splits = names.map((name) => splitAtDate(withoutPacking(name), format, AFTER_DATE.name));
      return splits.every((split) => split !== null) ? { format, splits } : [];
    });
    if (fitting.length === 1) return fitting[0]!;
  }
  return null;
}

/** A line's first date, in a form that can be read in only one way. */
export function dateInLine(text: string): { format: string; spelt: string; date: IsoDate } | null {
  for (const format of FORMAT_GROUPS.slice(0, 2).flat()) {
    const found = splitAtDate(text, format, AFTER_DATE.line);
    if (found) return { format, spelt: found.spelt, date: found.date };
  }
  return null;
}

function splitAtDate(name: string, format: string, mayFollow: string): Split | null {
  const parse = valueParser({ type: "date", format });
  for (const match of name.matchAll(
    new RegExp(`(?<!\\d)${datePatternSource(format)}(?=(${mayFollow})?(?!\\d))`, "g"),
  )) {
    const date = parse(match[0]);
    if (typeof date !== "string" || !/^(19|20)/.test(date)) continue;
    return {
      before: name.slice(0, match.index),
      spelt: match[0],
      date,
      after: name.slice(match.index + match[0].length),
    };
  }
  return null;
}

/** What the texts share at each end, with `*` for what differs and for times and serial numbers. */
export function sharedPattern(texts: string[]): string {
  const [first = "", ...others] = texts.map((text) => text.replace(/[{}]|\d{4,}|\d\d([-_.:]\d\d)+/g, "*"));
  if (others.every((other) => other === first)) return first;
  let start = 0;
  let end = 0;
  const shortest = Math.min(first.length, ...others.map((other) => other.length));
  while (start < shortest && others.every((other) => other[start] === first[start])) start++;
  while (start + end < shortest && others.every((other) => other.at(-end - 1) === first.at(-end - 1))) end++;
  return `${first.slice(0, start)}*${first.slice(first.length - end)}`.replace(/\d*\*+\d*/g, "*");
}

export function entityFromName(given: string): string {
  const name = withoutPacking(given).replace(/\d{6,}[a-z]?/gi, "_");
  const entity = shortened(
    sqlName(name.replace(/(\.(snappy|zstd|gz))?\.parquet$|\.[a-z]\w{0,3}$/i, "")),
    LONGEST_ENTITY,
  ).toUpperCase();
  return entity === "" ? "DATA" : entity.replace(/^(GATEWAY|SQLITE)(_|$)/, "$1DATA$2");
}

/** Leaves room for a number and for `_exact` within a table's 63 bytes. */
export const LONGEST_NAME = 52;

export function shortened(name: string, bytes: number): string {
  return sqlName(Buffer.from(name).toString("utf8", 0, bytes));
}

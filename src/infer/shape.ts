// Works out, from the top of a file and with no spec, its separator and which line names its columns.
import { UTF8, linesOf } from "../format/bytes/encoding.js";
import { type Escaping, longerSeparatorsIn } from "../format/escaped/dialect.js";
import { SEARCHED_LINES } from "../format/manifest.js";
import type { Holding } from "../format/parquet/columns.js";
import { DELIMITERS, dialectOf, tokenFields, withoutPadding } from "../format/text/fields.js";
import { recordsEndInSeparator } from "../format/text/final-separator.js";
import { RARER_DELIMITERS } from "../format/text/named-layout.js";
import { tokenize } from "../format/text/tokenizer.js";
import { valueParser } from "../values/parse.js";
import { Refusal } from "../values/problem.js";

export interface Shape {
  delimiter: string;
  /** Null where the first record is data. */
  names: string[] | null;
  /** The number of columns, without the empty fields that end every line. */
  width: number;
  paddedWidth: number;
  titles: { line: number; text: string }[];
  /** Where the data records start, and on which line. */
  start: number;
  line: number;
  /** Where the file states its types: each field's, and why any that is not named here cannot be read. */
  typed?: { holds: Holding[]; leftOut: string[] };
}

interface Row {
  fields: string[];
  start: number;
  end: number;
  line: number;
  nextLine: number;
}

const SAMPLED_ROWS = 200;
const parseNumber = valueParser({ type: "decimal", precision: 38, scale: 0 });

export const filledWidth = (fields: string[]): number => fields.findLastIndex(Boolean) + 1;
export const filledCount = (fields: string[]): number => fields.filter(Boolean).length;

/** The top of a file's body, as UTF-8. */
export interface Head {
  head: Buffer;
  whole: boolean;
  escaping?: Escaping;
}

/** Null for a file without a row. `header` overrules what the first row looks like. */
export function shapeOf(
  { head: top, whole, escaping }: Head,
  firstLine: number,
  mostColumns: number,
  header?: boolean,
): Shape | null {
  const split = (delimiter: string) => {
    const rows = rowsOf(top, firstLine, delimiter, mostColumns, escaping);
    return { delimiter, rows, ...commonestWidth(rows) };
  };
  const best = (delimiters: string[]) =>
    delimiters.map(split).sort((a, b) => b.count - a.count || b.width - a.width)[0]!;
  let chosen = best(DELIMITERS);
  if (chosen.rows.length === 0) return null;
  if (chosen.count * 2 < chosen.rows.length || isOneColumnOfAmounts(chosen.rows, chosen.delimiter)) {
    // Spaces and colons are in too many values to be taken for separators.
    const rarer = best(RARER_DELIMITERS.filter((delimiter) => !" :".includes(delimiter)));
    const unused = DELIMITERS.map(split).reduce((a, b) => (b.count < a.count ? b : a));
    chosen = rarer.count * 2 > rarer.rows.length && rarer.rows[0]!.fields.length > 1 ? rarer : { ...unused, width: 1 };
  }
  const lines = chosen.rows.slice(0, SEARCHED_LINES).map(({ start, end }) => top.toString("utf8", start, end));
  const longer = longerSeparatorsIn(lines.join("")).filter(isLikelySeparator).map(split);
  const single = chosen;
  chosen =
    longer.sort((a, b) => b.count - a.count || b.width - a.width).find((each) => replaces(each, single)) ?? single;

  const { delimiter, rows } = chosen;
  const regular = rows.filter(({ fields }) => fields.length === chosen.width);
  const used = Math.max(1, ...regular.map(({ fields }) => filledWidth(fields)));
  const near = rows.slice(0, SEARCHED_LINES - firstLine + 1);
  // A spreadsheet pads a title to the width of the table, but does not fill it.
  const first = near.find(({ fields }) => filledWidth(fields) >= used && filledCount(fields) * 2 > used) ?? rows[0]!;
  const index = namesIndex(rows, rows.indexOf(first), used);
  const row = rows[index]!;
  const startsWithData = isData(row, rows.slice(1)) || (used === 1 && isLaidOutLike(row, rows.slice(1)));
  if (!(header ?? (index > 0 || !startsWithData))) {
    const { fields, start, line } = rows[0]!;
    return { delimiter, names: null, width: used, paddedWidth: fields.length, titles: [], start, line };
  }
  const width = Math.max(filledWidth(row.fields), Math.min(used, row.fields.length));
  const names = row.fields.slice(0, width);
  const titles = rows
    .slice(0, index)
    .map(({ line, fields }) => ({ line, text: fields.slice(0, filledWidth(fields)).join(delimiter) }));
  const isPadded =
    row.fields.length === width &&
    recordsEndInSeparator(top.subarray(row.end), names, dialectOf(delimiter, '"', escaping), whole ? 0 : 1);
  const paddedWidth = isPadded ? width + 1 : row.fields.length;
  return {
    delimiter,
    names,
    width,
    paddedWidth,
    titles,
    start: row.end,
    line: row.nextLine,
  };
}

/** Empty fields make runs of one separator, and an amount's sign lies next to one. */
function isLikelySeparator(run: string): boolean {
  return !/^([,;\t])\1+$/.test(run) && (!/[$%,;:\t]/.test(run) || run === [...run].reverse().join(""));
}

type Split = { delimiter: string; rows: Row[]; width: number; count: number };

/** Whether a longer separator splits the lines better than a single character, or as well and has all of that in it. */
function replaces(longer: Split, single: Split): boolean {
  if (longer.count * 2 <= longer.rows.length) return false;
  if (single.width === 1 || longer.count > single.count) return true;
  const first = longer.rows.find(({ fields }) => fields.length === longer.width)!;
  return longer.count === single.count && !first.fields.some((field) => field.includes(single.delimiter));
}

/** Each line is split on its own unless its quotes are sound, so that a stray one spoils no other. */
function rowsOf(top: Buffer, firstLine: number, delimiter: string, mostColumns: number, escaping?: Escaping): Row[] {
  const rows: Row[] = [];
  for (const { number, start, end } of linesOf(top, UTF8)) {
    const line = firstLine + number - 1;
    if (start < (rows.at(-1)?.end ?? 0)) continue;
    if (/^("?sep=."?)?$/i.test(withoutPadding(top.toString("latin1", start, end)).replace(/=$/, "=,"))) continue;
    const read = (quote: string | null) =>
      tokenize(top.subarray(start), dialectOf(delimiter, quote, escaping), line, true, 1);
    const quoted = read('"');
    const tokens = quoted.faults.size === 0 ? quoted : read(null);
    const fields = tokenFields(tokens, 0, dialectOf(delimiter, '"').quote, 2 * mostColumns);
    if (rows.push({ fields, start, end: start + tokens.end, line, nextLine: tokens.lines[1]! }) === SAMPLED_ROWS) break;
  }
  return rows;
}

/** Of widths above one. The earliest wins a tie. */
function commonestWidth(rows: Row[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { fields } of rows) if (fields.length > 1) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  const [width, count] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [1, 0];
  return { width, count };
}

/** A name above values such as `12,50` is no title above two columns. */
function isOneColumnOfAmounts([first, ...rest]: Row[], delimiter: string): boolean {
  return delimiter === "," && first!.fields.length === 1 && rest.every(({ fields }) => isTyped(fields.join("")));
}

/** Where the first full row is data, the names are in the row above it, though that has gaps or another width. */
function namesIndex(rows: Row[], first: number, width: number): number {
  // The only record has nothing below it to be compared with, and so is compared with itself.
  const below = rows.slice(Math.min(first + 1, rows.length - 1));
  if (first === 0 || !isData(rows[first]!, below)) return first;
  return filledCount(rows[first - 1]!.fields) > 1 || width === 1 ? first - 1 : first;
}

/** Whether a line has its digits where most of the others do, as a fixed-width record or a code has, and a name has not. */
function isLaidOutLike({ fields: [text = ""] }: Row, below: Row[]): boolean {
  const digits = [...text.matchAll(/\d/g)].map(({ index }) => index);
  const isAlike = ({ fields: [other = ""] }: Row) => {
    const shared = digits.filter((at) => /\d/.test(other.charAt(at))).length;
    return 2 * shared > Math.max(digits.length, other.replace(/\D/g, "").length);
  };
  return 2 * below.filter(isAlike).length > below.length;
}

export function isTyped(field: string): boolean {
  return /^[-+(]?\d[\d.,:/ T+Z)-]*$/.test(field) || !(parseNumber(field) instanceof Refusal);
}

/** Names are words. A year is a name too, unless years stand below it. */
function isData({ fields }: Row, below: Row[]): boolean {
  const isYear = (field = "") => /^(19|20)\d\d([-/.]\d\d([-/.]\d\d)?)?$/.test(field);
  return fields.some((field, index) => {
    if (!isTyped(field)) return false;
    const under = below.map((row) => row.fields[index]).find(Boolean);
    return under !== undefined && isTyped(under) && isYear(field) === isYear(under);
  });
}

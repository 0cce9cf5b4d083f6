// Tells a file's trailer lines from its last records, and turns them into patterns.
import { withoutPadding } from "../format/text/fields.js";
import { isSum } from "./number-profile.js";
import type { SampleRecord } from "./sample.js";
import { filledCount } from "./shape.js";

/** A column's total over the records above the trailers, with its decimal mark. */
export interface ColumnSum {
  name: string;
  mark: "." | ",";
  sum: number;
}

const KEYWORD = /^\W*(trailer|trl|tlr|footer|eof|end of|(grand )?totals?|(record|row) ?count|count|file creat\w+)\b/i;
const MARKER = /^\W*(trailer|trl|totals?)\W*$/i;
/** From here on, a last row that holds only the number of rows above it is no accident. */
const NO_COINCIDENCE = 20;

/** How many of the last records are no data. One that is merely cut short is data, and a fault. */
export function countTrailers(last: SampleRecord[], rowsAbove: number, width: number): number {
  for (let first = 0; first < last.length; first++) {
    const rows = rowsAbove + first;
    if (last.slice(first).every((record) => isTrailer(record, rows, width))) return last.length - first;
  }
  return 0;
}

function isTrailer(record: SampleRecord, rows: number, width: number): boolean {
  const { fields } = record;
  const [first = ""] = fields;
  const isRagged = fields.length !== width;
  const isAlone = filledCount(fields) === 1 && first !== "" && (width > 2 || isRagged);
  const statesCount = partsOf(record).some((part, at) => at % 2 === 1 && countIn(part) === rows);
  if (MARKER.test(first) && (statesCount || filledCount(fields) < width)) return true;
  if (KEYWORD.test(first)) return isAlone || isRagged;
  if (isRagged && /^[TZ9]+$/.test(first) && statesCount) return true;
  if (statesCount && isAlone) return isRagged || rows >= NO_COINCIDENCE;
  return isAlone && /\p{L}[ :].*\d/u.test(first) && (isRagged || first.includes(":"));
}

/** A line's text, with its numbers at the odd places. A comma is part of a number only inside a field. */
function partsOf({ fields, text = "" }: SampleRecord): string[] {
  const number = fields.some((field) => /\d,\d/.test(field)) ? /(-?\d+(?:[.,]\d+)*)/ : /(-?\d+(?:\.\d+)*)/;
  return withoutPadding(text).trim().split(number);
}

function countIn(text: string): number {
  return /^\d{1,3}([.,]\d{3})+$|^\d+$/.test(text) ? Number(text.replace(/\D/g, "")) : NaN;
}

/** Each number becomes the count or the total that it equals, else `*`. */
export function trailerPatterns(trailers: SampleRecord[], rows: number, sums: ColumnSum[]): string[] {
  let counted = false;
  const placeholderOf = (number: string): string => {
    if (!counted && countIn(number) === rows) return ((counted = true), "{count}");
    const column = sums.find((sum) => isSum(number, sum));
    return column && !/[{}]/.test(column.name) ? `{sum:${column.name}}` : "*";
  };
  return trailers.map((record) => {
    const parts = partsOf(record).map((part, at) => (at % 2 === 1 ? placeholderOf(part) : part.replace(/[{}]/g, "*")));
    // What follows a number that changes, such as the rest of a date, may change too.
    return parts
      .join("")
      .replace(/\*[^{]*$/, "*")
      .replace(/\*[^{]*\*/g, "*");
  });
}

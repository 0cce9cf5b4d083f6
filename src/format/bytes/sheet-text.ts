// A sheet's cells as delimited text, each spelt as its column expects, so that a workbook meets the same checks.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { doubleText } from "../../values/canonical.js";
import { DOUBLE_DIGITS } from "../../values/column-type.js";
import { dateFormatter } from "../../values/date-format.js";
import { DAY_MS } from "../../values/dates.js";
import { valueParser } from "../../values/parse.js";
import { SEARCHED_LINES } from "../manifest.js";
import { linesAsChunks, rowWriter } from "../row-text.js";
import { matchColumns } from "../text/columns.js";
import { sheetDelimiter } from "../text/fields.js";

export type Cell = string | boolean | Date | { digits: string } | null;

const EXCEL_DAY_ONE = Date.UTC(1899, 11, 31);
const EXCEL_FALSE_LEAP_DAY = Date.UTC(1900, 1, 28);

/** Excel saves 71.1 as 71.099999999999994 and shows 15 digits. Any other digits are someone's own, and stay. */
function numberText(digits: string): string {
  if (!/\.\d{6}|e/i.test(digits)) return digits;
  const number = Number(digits);
  if (!(Math.abs(number) < 10 ** DOUBLE_DIGITS)) return digits;
  const shown = Number(number.toPrecision(DOUBLE_DIGITS));
  return Math.abs(shown - number) <= 8 * Number.EPSILON * Math.abs(number) ? doubleText(shown) : doubleText(number);
}

function dateText(date: Date, keepMidnight: boolean): string {
  // The library rounds a day's fraction down, which can leave a whole second a millisecond short.
  let time = date.getTime() + ((date.getTime() + 1) % 1000 === 0 ? 1 : 0);
  if (Number.isNaN(time)) return "#DATE!";
  // Excel counts a 29 February 1900, which puts the days before it one out.
  if (time >= EXCEL_DAY_ONE && time < EXCEL_FALSE_LEAP_DAY) time += DAY_MS;
  const text = new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "");
  if (time < EXCEL_DAY_ONE && time >= EXCEL_DAY_ONE - DAY_MS) return text.slice(11);
  return keepMidnight ? text : text.replace(" 00:00:00", "");
}

/** In the column's format, unless that would lose something. Then the column refuses it, and shows it whole. */
function formatted(column: ColumnSpec): (text: string) => string {
  if (column.format === undefined) return (text) => text;
  const write = dateFormatter(column.format);
  const read = valueParser(column);
  const readPlain = valueParser({ type: column.type });
  return (text) => {
    const spelt = /^\d{4}-/.test(text) ? write(text) : text;
    return read(spelt) === readPlain(text) ? spelt : text;
  };
}

function cellWriter(column?: ColumnSpec): (cell: Cell) => string | null {
  const isNumber = column?.type === "decimal" || column?.type === "integer";
  const mark = (isNumber && column.decimalMark) || ".";
  const format = column && formatted(column);
  return (cell) => {
    if (cell === null || typeof cell === "string") return cell;
    if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
    if (!(cell instanceof Date)) return numberText(cell.digits).replace(".", mark);
    const text = dateText(cell, column?.type === "timestamp");
    return format ? format(text) : text;
  };
}

const plainText = cellWriter();

/** Each field's column, and the first row that has values. */
function columnsOf(
  rows: Cell[][],
  spec: EntitySpec | undefined,
): { columns: (ColumnSpec | undefined)[]; from: number } {
  if (!spec?.header) return { columns: spec?.columns ?? [], from: 0 };
  for (let row = 0, searched = 0; row < rows.length && searched <= 2 * SEARCHED_LINES; row++) {
    const names = rows[row]!.map((cell) => plainText(cell) ?? "");
    if (names.some(Boolean)) searched++;
    const { fieldOf, missing, found } = matchColumns(names, spec, "");
    if (found > 0 && missing.length === 0) {
      return { columns: names.map((_, field) => spec.columns[fieldOf.indexOf(field)]), from: row + 1 };
    }
  }
  return { columns: [], from: 0 };
}

export function sheetText(rows: Cell[][], spec: EntitySpec | undefined): Iterable<Buffer> {
  const { columns, from } = columnsOf(rows, spec);
  // A margin or a gap between columns is layout. Without names to go by, an empty column may be one of the spec's.
  const fields = Array.from({ length: Math.max(rows[0]?.length ?? 0, columns.length) }, (_, field) => field).filter(
    (field) => spec?.header === false || rows.some((cells) => (cells[field] ?? null) !== null),
  );
  const writers = fields.map((field) => cellWriter(columns[field]));
  const lineOf = rowWriter(sheetDelimiter(spec));
  function* lines(): Generator<string> {
    for (const [row, cells] of rows.entries()) {
      const texts = fields.map((field, at) => (row < from ? plainText : writers[at]!)(cells[field] ?? null));
      yield texts.every((text) => text === null) ? "\n" : lineOf(texts);
    }
  }
  return linesAsChunks(lines());
}

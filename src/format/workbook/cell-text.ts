// A cell's value, spelt as its column expects, so that a workbook meets the same checks as a text file.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { doubleText } from "../../values/canonical.js";
import { DOUBLE_DIGITS } from "../../values/column-type.js";
import { dateFormatter } from "../../values/date-format.js";
import { valueParser } from "../../values/parse.js";
import { problem } from "../../values/problem.js";
import { Unreadable, damagedWorkbook } from "../unreadable.js";
import { columnLetters } from "./cell-address.js";
import { isoText, serialText } from "./dates.js";
import type { NumberKind } from "./number-formats.js";
import type { SharedStrings } from "./shared-strings.js";
import type { SavedCell } from "./sheet-rows.js";

/** `moment` is a date, a time or a duration. */
export type Cell = string | { digits: string } | { moment: string } | null;

const MIDNIGHT = " 00:00:00";

export function cellReader(
  strings: SharedStrings,
  kinds: NumberKind[],
  date1904: boolean,
): (cell: SavedCell, line: number) => Cell {
  return ({ type, value, style, column }, line) => {
    switch (type) {
      case "text":
        return value;
      case "shared":
        return strings.get(Number(value)) || null;
      case "boolean":
        return /^(1|true)$/i.test(value) ? "TRUE" : /^(0|false)$/i.test(value) ? "FALSE" : value;
      case "iso": {
        const moment = isoText(value);
        return moment ? { moment } : value;
      }
      case "number": {
        const kind = !style ? "number" : (kinds[Number(style)] ?? (style === "0" ? "number" : null));
        // Without its style, nothing says whether the number is a date.
        if (!kind) throw damagedWorkbook(`it lacks the style of the cell ${columnLetters(column)}${line}`);
        if (kind === "number" || Number.isNaN(Number(value))) return { digits: value };
        return { moment: serialText(Number(value), kind, date1904) };
      }
      case "uncalculated": {
        const message = `The formula in ${columnLetters(column)}${line} has no saved result. Open the workbook in Excel and save it again.`;
        throw new Unreadable(problem("bad-value", message, { line, cause: "formula without a result" }));
      }
    }
  };
}

/** Excel saves 71.1 as 71.099999999999994 and shows 15 digits. Any other digits are someone's own, and stay. */
function numberText(digits: string): string {
  if (!/\.\d{6}|e/i.test(digits)) return digits;
  const number = Number(digits);
  if (!(Math.abs(number) < 10 ** DOUBLE_DIGITS)) return digits;
  const shown = Number(number.toPrecision(DOUBLE_DIGITS));
  return Math.abs(shown - number) <= 8 * Number.EPSILON * Math.abs(number) ? doubleText(shown) : doubleText(number);
}

/** In the column's format, unless that would lose something. Then the column refuses it, and shows it whole. */
export function formatted(column: ColumnSpec): (text: string) => string {
  if (column.format === undefined) return (text) => text;
  const write = dateFormatter(column.format, column.zone);
  const read = valueParser(column);
  const readPlain = valueParser({ type: column.type });
  const shape = column.type === "time" ? /^\d\d:/ : /^\d{4}-/;
  return (text) => {
    const spelt = shape.test(text) ? write(text) : text;
    return read(spelt) === readPlain(text) ? spelt : text;
  };
}

export function cellWriter(column?: ColumnSpec): (cell: Cell) => string | null {
  const mark = column?.decimalMark ?? ".";
  // A cell's number is a double, so a float takes it as it is.
  const digitsOf = column?.type === "float" ? String : numberText;
  const format = column && formatted(column);
  return (cell) => {
    if (cell === null || typeof cell === "string") return cell;
    if ("digits" in cell) return mark === "." ? digitsOf(cell.digits) : digitsOf(cell.digits).replace(".", mark);
    const isDay = column?.type !== "timestamp" && cell.moment.endsWith(MIDNIGHT);
    const text = isDay ? cell.moment.slice(0, -MIDNIGHT.length) : cell.moment;
    return format ? format(text) : text;
  };
}

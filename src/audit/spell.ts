// The way back from a stored value to a field that its column's rules read as that value.
import type { Cell } from "../db/database.js";
import { columnRules, doubtChecks } from "../judge/rows/column-rules.js";
import type { ColumnSpec, EntitySpec, NamedColumn } from "../spec/entity-spec.js";
import { fromCanonical } from "../values/canonical.js";
import { isNumeric, type ColumnType, type IsoDate } from "../values/column-type.js";
import { dateFormatter } from "../values/date-format.js";
import { isEpoch } from "../values/epoch.js";

const MOST_REMEMBERED = 2000;
const MOST_ZEROS = 20;
const BOOLEANS: Record<string, string> = { 0: "false", 1: "true" };

/**
 * A database's spelling of a value as the canonical one, which is the same on every target. What the column should
 * not hold, such as a further decimal, is kept, so that a comparison sees it.
 */
export function canonicalCell({ type, scale = 0 }: ColumnType, cell: Cell): Cell {
  if (cell === null) return null;
  if (type === "boolean") return BOOLEANS[cell] ?? cell;
  if (type === "float") return Number.isFinite(Number(cell)) ? String(Number(cell)) : cell;
  if (type !== "decimal" && type !== "timestamp" && type !== "time") return cell;
  const point = cell.indexOf(".");
  if (type === "decimal" && point >= 0 && cell.length - point - 1 === scale) return cell;
  const fraction = point < 0 ? "" : cell.slice(point + 1).replace(/0+$/, "");
  const digits = fraction.padEnd(type === "decimal" ? scale : fraction === "" ? 0 : 6, "0");
  return (point < 0 ? cell : cell.slice(0, point)) + (digits && `.${digits}`);
}

/** As the column's `format` and `decimalMark` have it. */
export function plainSpeller(
  column: NamedColumn & Pick<ColumnSpec, "format" | "zone" | "decimalMark">,
): (cell: Cell) => Cell {
  const canonical = (cell: Cell) => canonicalCell(column, cell);
  const format = column.format === undefined ? undefined : dateFormatter(column.format, column.zone);
  if (format) return (cell) => cell && format(canonical(cell)!);
  if (!isNumeric(column.type) || column.decimalMark !== ",") return canonical;
  return (cell) => cell && canonical(cell)!.replace(".", ",");
}

/** For a number whose `pattern` asks for a fixed width. */
function zeroPadded(text: Cell): string[] {
  return /^-?\d/.test(text ?? "")
    ? Array.from({ length: MOST_ZEROS }, (_, n) => text!.replace(/\d/, `${"0".repeat(n + 1)}$&`))
    : [];
}

/** What to try where a cell's plain `text` does not read back. */
function otherSpellings(column: ColumnSpec): (cell: Cell, text: Cell) => string[] {
  const { format, pattern, impliedDecimals } = column;
  if (format !== undefined && !isEpoch(format)) {
    // A format reads more than it writes: a longer fraction, or a time where it has none.
    const fuller = [format.replace(/S+/, "SSSSSS"), `${format} HH:mm:ss`, `${format} HH:mm:ss.SSSSSS`];
    const writers = fuller.map((each) => plainSpeller({ ...column, format: each }));
    return (cell, text) =>
      cell === null ? [] : [...zeroPadded(pattern ? text : null), ...writers.map((write) => write(cell)!)];
  }
  return (_, text) => {
    if (pattern === undefined || text === null) return [];
    const unmarked = impliedDecimals ? [text.replace(/[.,]/, "").replace(/^(-?)0+\B/, "$1")] : [];
    return [...zeroPadded(text), ...unmarked, ...unmarked.flatMap(zeroPadded)];
  };
}

/**
 * A value that a `map` would change again is written as a code that maps to it. `onLoss` hears of a value that no
 * field gives under today's rules, which is written plainly.
 */
export function speller(spec: EntitySpec, column: ColumnSpec, date: IsoDate, onLoss: () => void): (cell: Cell) => Cell {
  const plain = plainSpeller(column);
  const read = columnRules(spec, column, date, doubtChecks(column, date));
  const { map, strip, format, pattern, values, min, max } = column;
  if (spec.nulls.length === 0 && [map, strip, format, pattern, values, min, max].every((rule) => rule === undefined)) {
    const takesNull = read("") === null;
    return (cell) => (cell === null && !takesNull && onLoss(), plain(cell));
  }
  const codes = new Map(map?.map(([code]) => [read(code), code] as const).reverse());
  const respell = otherSpellings(column);
  const remembered = new Map<Cell, Cell>();
  return (cell) => {
    if (remembered.has(cell)) return remembered.get(cell)!;
    const [value, text] = [fromCanonical(column, cell), plain(cell)];
    const field =
      read(text ?? "") === value
        ? text
        : (codes.get(value) ?? respell(cell, text).find((other) => read(other) === value));
    if (field === undefined) onLoss();
    else if (remembered.size < MOST_REMEMBERED) remembered.set(cell, field);
    return field ?? text;
  };
}

// The way back from a stored value to a field that its column's rules read as that value.
import type { Cell } from "../db/database.js";
import { columnRules } from "../judge/column-rules.js";
import type { ColumnSpec, EntitySpec, NamedColumn } from "../spec/entity-spec.js";
import { canonicalText, fromCanonical } from "../values/canonical.js";
import type { ColumnType, IsoDate } from "../values/column-type.js";
import { dateFormatter } from "../values/date-format.js";

const MOST_REMEMBERED = 2000;

/** Turns a database's spelling of a column's values into the canonical one, which is the same on every target. */
export function canonicalizer(column: ColumnType): (cell: Cell) => Cell {
  if (column.type === "text" || column.type === "date" || column.type === "integer") return (cell) => cell;
  return (cell) => canonicalText(column, fromCanonical(column, cell));
}

/** As the column's `format` and `decimalMark` have it. */
export function plainSpeller(column: NamedColumn & Pick<ColumnSpec, "format" | "decimalMark">): (cell: Cell) => Cell {
  const canonical = canonicalizer(column);
  const format = column.format === undefined ? undefined : dateFormatter(column.format);
  if (format) return (cell) => cell && format(canonical(cell)!);
  if (column.type !== "decimal" || column.decimalMark !== ",") return canonical;
  return (cell) => cell && canonical(cell)!.replace(".", ",");
}

/**
 * A value that a `map` would change again is written as a code that maps to it. `onLoss` hears of a value that no
 * field gives under today's rules, which is written plainly.
 */
export function speller(spec: EntitySpec, column: ColumnSpec, date: IsoDate, onLoss: () => void): (cell: Cell) => Cell {
  const plain = plainSpeller(column);
  const read = columnRules(spec, column, date);
  const { map, strip, format, pattern, values, min, max } = column;
  if (spec.nulls.length === 0 && [map, strip, format, pattern, values, min, max].every((rule) => rule === undefined)) {
    const takesNull = read("") === null;
    return (cell) => (cell === null && !takesNull && onLoss(), plain(cell));
  }
  const codes = new Map(map?.map(([code]) => [read(code), code] as const).reverse());
  const remembered = new Map<Cell, Cell>();
  return (cell) => {
    if (remembered.has(cell)) return remembered.get(cell)!;
    const [value, text] = [fromCanonical(column, cell), plain(cell)];
    const field = read(text ?? "") === value ? text : codes.get(value);
    if (field === undefined) onLoss();
    else if (remembered.size < MOST_REMEMBERED) remembered.set(cell, field);
    return field ?? text;
  };
}

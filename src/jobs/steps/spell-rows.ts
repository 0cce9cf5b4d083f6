// A database's values as the entity's spec expects a file to have them.
import type { Cell, ResultBatch } from "../../db/database.js";
import { matchColumns } from "../../format/text/columns.js";
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { isNumeric } from "../../values/column-type.js";
import { dateFormatter, readingPattern } from "../../values/date-format.js";
import { isEpoch } from "../../values/epoch.js";

type Speller = (cell: string) => string;

const ISO_MOMENT = /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{6,9})?)?$/;
const ISO_TIME = /^\d\d:\d\d:\d\d(\.\d{1,9})?$/;
/** A format's quoted text, or its decimals of a second. */
const LITERAL_OR_FRACTION = /'[^']*'|(S+)/g;

/** How many characters of `YYYY-MM-DD HH:mm:ss.fffffffff` a format has room for. */
function keptBy(format: string, kind: "date" | "time"): number {
  const decimals = [...format.matchAll(LITERAL_OR_FRACTION)].find((match) => match[1])?.[1];
  if (decimals) return 20 + decimals.length;
  const { fields } = readingPattern(format, kind);
  return 10 + 3 * fields.filter((field) => field === "hour" || field === "minute" || field === "second").length;
}

function spellerIn(format: string, kind: "date" | "time", otherwise: Speller): Speller {
  const spell = dateFormatter(format);
  const [shape, kept] = kind === "time" ? [ISO_TIME, keptBy(format, kind) - 11] : [ISO_MOMENT, keptBy(format, kind)];
  return (cell) => (shape.test(cell) && !/[1-9]/.test(cell.slice(kept)) ? spell(cell) : otherwise(cell));
}

/** Nothing is rounded or cut: a value that does not fit stays as it is, and is the file's problem. */
function spellerOf(column: ColumnSpec | undefined, type: ResultBatch["columns"][number]["type"]): Speller | null {
  const hasDecimals = type === "decimal" || type === "float";
  if (isEpoch(column?.format)) {
    const count = dateFormatter(column!.format!, column!.zone);
    return (cell) => (ISO_MOMENT.test(cell) ? count(cell) : cell);
  }
  // Without a mark, a decimal that happens to be whole would be read as so many cents.
  if (column?.impliedDecimals && hasDecimals) {
    return (cell) => (cell.includes(".") ? `${cell}000` : `${cell}.0`).replace(".", column.decimalMark ?? ".");
  }
  if (column?.format !== undefined) {
    // `SSS` reads up to nine decimals, so a finer time is written in full, and the column's own rules decide on it.
    const finest = column.format.replace(LITERAL_OR_FRACTION, (piece, decimals) => (decimals ? "S".repeat(9) : piece));
    const kind = column.type === "time" ? "time" : "date";
    return spellerIn(column.format, kind, spellerIn(finest, kind, String));
  }
  if (!hasDecimals || !column || !isNumeric(column.type)) return null;
  if (column.decimalMark === ",") return (cell) => cell.replace(".", ",");
  // In a file, `1.500` could be fifteen hundred. From a database it cannot.
  return (cell) => (cell.at(-4) === "." && cell.endsWith("0") ? `${cell}0` : cell);
}

export async function* spelt(
  spec: EntitySpec | undefined,
  batches: AsyncIterable<ResultBatch>,
): AsyncIterable<Cell[][]> {
  for await (const { columns, rows } of batches) {
    const names = columns.map(({ name }) => name);
    const fieldOf = spec ? matchColumns(names, spec, "").fieldOf : [];
    columns.forEach(({ type }, field) => {
      const column = spec?.columns[fieldOf.indexOf(field)];
      const spell = spellerOf(column, type);
      if (spell) for (const row of rows) row[field] &&= spell(row[field]);
    });
    yield rows;
  }
}

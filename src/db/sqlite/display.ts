// A query's rows for people to read. SQLite keeps decimals as doubles, whose digits past the fifteenth are false.
import type Sqlite from "better-sqlite3";
import { doubleText } from "../../values/canonical.js";
import { DOUBLE_DIGITS } from "../../values/column-type.js";
import type { ResultBatch } from "../database.js";
import { columnType } from "./dialect.js";
import { readBatches, type Statement, type Stored } from "./read.js";
import { twinName, withTwins } from "./select-twins.js";

/** SQLite may read a long number as the double next to the one that JavaScript reads. */
const TOLERANCE = 4 * Number.EPSILON;

/** At most 15 digits. A larger number has an exponent, since zeros in its place would be false too. */
function soundDigits(value: number): string {
  const text = doubleText(value);
  if (text.length <= DOUBLE_DIGITS) return text;
  const rounded = Number(value.toPrecision(DOUBLE_DIGITS));
  return Math.abs(rounded) < 10 ** DOUBLE_DIGITS ? doubleText(rounded) : rounded.toExponential();
}

/** For each column, the places of those that may hold its exact digits. */
function twinsOf(columns: Sqlite.ColumnDefinition[]): number[][] {
  return columns.map(({ name, table, column }) =>
    columns.flatMap((twin, at) =>
      column !== null && twin.table === table && twin.column === twinName(column) && isNamed(twin.name, name) ? at : [],
    ),
  );
}

const isNamed = (twin: string, name: string) => twin.toLowerCase() === twinName(name).toLowerCase();

/** A twin counts only if it agrees with the double: a row may have been edited by hand, or a table joined to itself. */
function digitsOf(value: number, twins: number[], row: Stored[]): string {
  const short = soundDigits(value);
  let exact: string | undefined;
  for (const at of twins) {
    const text = row[at];
    if (typeof text !== "string" || !(Math.abs(Number(text) - value) <= TOLERANCE * Math.abs(value))) continue;
    if (exact !== undefined && exact !== text) return short;
    exact = text;
  }
  return exact === undefined || exact.replace(/(\.\d*[1-9])0+$|\.0+$/, "$1") === short ? short : exact;
}

export function* displayBatches(statement: Statement): Generator<ResultBatch> {
  const width = statement.columns().length;
  const widened = withTwins(statement);
  const twins = twinsOf(widened.columns());
  const isFloat = widened.columns().map(({ type }) => type === columnType({ name: "", type: "float" }));
  const spell = (value: number, at: number, row: Stored[]) =>
    isFloat[at] ? doubleText(value) : digitsOf(value, twins[at]!, row);
  for (const { columns, rows } of readBatches(widened, [], spell)) {
    for (const [at, column] of columns.entries()) if (isFloat[at] && column.type === "decimal") column.type = "float";
    if (columns.length > width) for (const row of rows) row.length = width;
    yield { columns: columns.slice(0, width), rows };
  }
}

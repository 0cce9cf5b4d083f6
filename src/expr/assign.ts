// An expression's result as a column's value. What does not fit is the row's fault: nothing is rounded or cut,
// except to the nearest float.
import { scaledText } from "../values/canonical.js";
import type { ColumnType, Value } from "../values/column-type.js";
import { numberRange } from "../values/number-range.js";
import { valueParser } from "../values/parse.js";
import { Refusal } from "../values/problem.js";
import { quoted } from "../values/text.js";
import { expectKind, numeric, spelt } from "./convert.js";
import { ExpressionError } from "./expression-error.js";
import { floatOf, powerOfTen, type Fraction } from "./fraction.js";
import { unary, type Evaluate, type Term } from "./term.js";

const EXTRA_DECIMALS_SHOWN = 6;

function tooManyDecimals({ top, bottom }: Fraction, scale: number): Refusal {
  const decimals = scale + EXTRA_DECIMALS_SHOWN;
  const shifted = (top < 0n ? -top : top) * powerOfTen(decimals);
  const digits = (top < 0n ? "-" : "") + scaledText(shifted / bottom, decimals);
  const shown = shifted % bottom === 0n ? digits.replace(/0+$/, "") : `${digits}…`;
  return new Refusal(
    "too many decimals",
    `The result ${quoted(shown)} has more decimals than the column's ${scale}, and nothing is rounded unasked. ` +
      `Use round(…, ${scale}) in the expression.`,
  );
}

function atScale(number: Term, scale: number): Evaluate<bigint> {
  if (number.kind === "number" && number.scale <= scale) return expectKind(number, "number", scale);
  const factor = powerOfTen(scale);
  return unary(expectKind(number, "fraction"), (value) => {
    const shifted = value.top * factor;
    if (shifted % value.bottom !== 0n) throw tooManyDecimals(value, scale);
    return shifted / value.bottom;
  });
}

function assignNumber(result: Term, column: ColumnType): Evaluate<bigint> {
  const scale = column.scale ?? 0;
  const { least, greatest } = numberRange(column);
  const widen = column.type === "integer" ? "make the column a decimal" : "raise the column's `precision`";
  return unary(atScale(numeric(result), scale), (units) => {
    if (units >= least && units <= greatest) return units;
    throw new Refusal(
      "too many digits",
      `The result ${quoted(scaledText(units, scale))} is too large for the column. Correct the row, or ${widen}.`,
    );
  });
}

const TOO_LARGE_A_FLOAT = new Refusal("out of range", "The result is too large for a float. Correct the row.");

function assignFloat(result: Term): Evaluate<number> {
  return unary(expectKind(result, "fraction"), (value) => {
    const float = floatOf(value);
    if (!Number.isFinite(float)) throw TOO_LARGE_A_FLOAT;
    return float;
  });
}

function assignText(result: Term, column: ColumnType): Evaluate<Value> {
  const checkLength = valueParser(column);
  return unary(spelt(result), (text) => {
    // Empty text is NULL in a file, so it must be here too, or an export would not load back the same.
    const value = text === "" ? null : checkLength(text);
    if (value instanceof Refusal) throw value;
    return value;
  });
}

export function assign(result: Term, column: ColumnType): Evaluate<Value> {
  if (column.type === "integer" || column.type === "decimal") return assignNumber(result, column);
  if (column.type === "float") return assignFloat(result);
  if (column.type === "text") return assignText(result, column);
  if (column.type === "date" && result.kind === "timestamp") {
    throw new ExpressionError("Expected a date here, but this is a timestamp. date(…) drops the time.", result.offset);
  }
  return expectKind(result, column.type);
}

// Typed rows as JSON Lines.
import type { NamedColumn } from "../../spec/entity-spec.js";
import { canonicalText } from "../../values/canonical.js";
import { isNumeric, isWideDecimal, type Value } from "../../values/column-type.js";
import { linesAsChunks } from "../row-text.js";

/** Most readers take a number with a point as a double, so a decimal that has more digits than that is a string. */
function spellerOf(column: NamedColumn): (value: Value) => string {
  const isBare = column.type === "boolean" || (isNumeric(column.type) && !isWideDecimal(column));
  return (value) => (isBare ? (canonicalText(column, value) ?? "null") : JSON.stringify(canonicalText(column, value)));
}

export async function* jsonLinesChunks(
  columns: NamedColumn[],
  batches: AsyncIterable<Value[][]>,
): AsyncGenerator<Buffer> {
  const labels = columns.map(({ name }, at) => `${at === 0 ? "{" : ","}${JSON.stringify(name)}:`);
  const spellers = columns.map(spellerOf);
  const lineOf = (row: Value[]) =>
    `${row.reduce((line: string, value, at) => line + labels[at] + spellers[at]!(value), "")}}\n`;
  for await (const batch of batches) yield* linesAsChunks(batch.map(lineOf));
}

// A spreadsheet's Total row would load as a record, and double each sum. With no count, only its look can show it.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, problem } from "../../values/problem.js";
import type { Header, RecordBatch, SplitLine } from "../extract.js";
import { detailsOf } from "../text/fields.js";
import { createTotal } from "./totals.js";

/** As spreadsheets and reports word it in their commonest languages. */
const LABEL =
  /(?<!\p{L})((grand|sub)?-?total(s|e|es|t)?|totaal|sum(me|ma|a)?|somme|gesamt\p{L}*|ergebnis|celkem|razem|yhteensä|toplam|итого?|всего)(?!\p{L})|[合総总][計计]/iu;
const NUMBER = /[-+(]?[.,]?\d(?:[\d., ]*\d)?[-)]?/;

/** Where a record has the label of a total, or -1. */
export const totalLabelIn = (fields: string[]): number => fields.findIndex((field) => LABEL.test(field));

/**
 * The fields of a labelled record that may hold sums. Those before the label count only if none follows it, since a
 * third row's number is the sum of the two above.
 */
export function sumFieldsIn(fields: string[]): number[] {
  const label = totalLabelIn(fields);
  const numbers = [...fields.keys()].filter((field) => label >= 0 && field !== label && /[1-9]/.test(fields[field]!));
  return numbers.some((field) => field > label) ? numbers.filter((field) => field > label) : numbers;
}

/** The record as a `trailer` pattern: its label and separators, the exact sums, and `*` for what else may change. */
function trailerFor({ text, fields }: SplitLine, sums: Map<number, ColumnSpec>, delimiter: string): string {
  const label = totalLabelIn(fields);
  const labelPattern = fields[label]!.replace(/[\d{}"].*/s, "*");
  let [pattern, rest] = ["", text.replaceAll('"', "").trim()];
  for (const [field, value] of fields.entries()) {
    if (value === "") continue;
    const at = rest.indexOf(value);
    // Where values touch, or hold the separator, a pattern could not tell where each ends.
    if (at < 0 || (at === 0 && pattern !== "") || (field !== label && value.includes(delimiter)))
      return `*${labelPattern}*`.replace(/\*+/g, "*");
    const column = sums.get(field);
    const sum = column && value.replace(NUMBER, () => `{sum:${column.name}}`);
    pattern += rest.slice(0, at) + (field === label ? labelPattern : (sum ?? "*"));
    rest = rest.slice(at + value.length);
  }
  return pattern;
}

/** `readAgain` is called only for a last record that is labelled as a total, so other files pay nothing. */
export async function totalRow(
  last: SplitLine,
  spec: EntitySpec,
  header: Header,
  readAgain: () => AsyncIterable<RecordBatch>,
): Promise<Problem[]> {
  const { line, text, fields } = last;
  const candidates = sumFieldsIn(fields).flatMap((field) => {
    const column = spec.columns[header.fieldOf.indexOf(field)];
    if (!column || spec.key.includes(column.sqlName)) return [];
    return { field, column, total: createTotal(column.name, spec, header) };
  });
  if (candidates.length === 0) return [];

  let above = 0;
  for await (const batch of readAgain()) {
    const lines = batch.lines.filter((other) => other < line);
    above += lines.length;
    for (const { total } of candidates) total.add({ ...batch, lines });
  }
  const compared = candidates.map((each) => ({ ...each, match: each.total.compare(fields[each.field]!, above) }));
  const sums = compared.filter(({ match }) => match !== "different");
  // Two records may share one value by chance.
  if (sums.length === 0 || (above === 1 && sums.length < compared.length)) return [];

  const checkable = sums.filter(
    ({ column, match }) =>
      match === "equal" && ["integer", "decimal"].includes(column.type) && !/[{}]/.test(column.name),
  );
  const pattern = trailerFor(last, new Map(checkable.map(({ field, column }) => [field, column])), header.delimiter);
  const patterns = [pattern, ...(spec.manifest?.trailer ?? [])];
  const message =
    `The last record holds the total of ${sums.map(({ column }) => column.name).join(", ")}, and would load as one more row. ` +
    `Put trailer: ${JSON.stringify(patterns.length > 1 ? patterns : pattern)} under "manifest" in ${spec.file}, or have the row left out.`;
  return [problem("row-shape", message, { line, cause: "total row", ...detailsOf(text, fields) })];
}

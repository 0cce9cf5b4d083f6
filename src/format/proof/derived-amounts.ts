// The values of a derived column whose total a file states.
import { derivedValue } from "../../spec/derived-value.js";
import type { ColumnSpec, DerivedSpec, EntitySpec } from "../../spec/entity-spec.js";
import { fromCanonical } from "../../values/canonical.js";
import type { Value } from "../../values/column-type.js";
import { valueParser } from "../../values/parse.js";
import { type Problem, Refusal, problem } from "../../values/problem.js";
import type { Header, RecordBatch } from "../extract.js";
import { excerpt, fieldText } from "../text/fields.js";
import { cleanserOf } from "./cleansed.js";

export interface DerivedAmounts {
  /** The column whose spelling the total has: the first decimal that is read, else the first integer. */
  speltAs: ColumnSpec | undefined;
  /** In units of the derived column's scale. The problem says why the record has no amount. */
  of(batch: RecordBatch, record: number): bigint | Problem;
}

export function derivedAmounts(derived: DerivedSpec, spec: EntitySpec, header: Header): DerivedAmounts {
  const value = derivedValue(spec, derived);
  const inputs = value.inputs.map((column) => ({
    column,
    field: header.fieldOf[spec.columns.indexOf(column)]!,
    cleanse: cleanserOf(spec, column),
    parse: valueParser(column),
    fallback: fromCanonical(column, column.default ?? null),
  }));
  const values: Value[] = [];

  function of(batch: RecordBatch, record: number): bigint | Problem {
    const unread = ({ message, cause }: Refusal, column: string, text: string | null) =>
      problem("bad-value", message, { line: batch.lines[record]!, column, value: text && excerpt(text), cause });
    for (const [at, { column, field, cleanse, parse, fallback }] of inputs.entries()) {
      const text = field < 0 ? "" : cleanse(fieldText(batch, record, field));
      const input = text === "" ? fallback : parse(text);
      if (input instanceof Refusal) return unread(input, column.name, text);
      values[at] = input;
    }
    try {
      return (value.of(values) as bigint | null) ?? 0n;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return unread(error, derived.name, null);
    }
  }

  const firstOf = (type: string) => value.inputs.find((column) => column.type === type);
  return { speltAs: firstOf("decimal") ?? firstOf("integer"), of };
}

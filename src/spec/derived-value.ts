// One derived column, worked out on its own, for a total that is checked before any row is judged.
import { compileValue } from "../expr/compile.js";
import type { Value } from "../values/column-type.js";
import type { ColumnSpec, DerivedSpec, EntitySpec } from "./entity-spec.js";
import { expressionScope } from "./scope.js";

export interface DerivedValue {
  /** The file's columns that it reads, also through other derived columns. */
  inputs: ColumnSpec[];
  /** Takes their values, in that order. Throws a `Refusal` where the row has no such value. */
  of(values: Value[]): Value;
}

/** The column must need no lookup. */
export function derivedValue(spec: EntitySpec, column: DerivedSpec): DerivedValue {
  const inputs: ColumnSpec[] = [];
  let row: Value[] = [];

  function compile(derived: DerivedSpec): () => Value {
    const scope = expressionScope(spec, { column: readerOf, lookup: () => () => null });
    const evaluate = compileValue(derived.from, scope, derived);
    return () => {
      const value = evaluate(0);
      return value === "" ? null : value;
    };
  }

  function readerOf(name: string): () => Value {
    const input = spec.columns.find(({ sqlName }) => sqlName === name);
    if (!input) return compile(spec.derive.find(({ sqlName }) => sqlName === name)!);
    const at = inputs.includes(input) ? inputs.indexOf(input) : inputs.push(input) - 1;
    return () => row[at]!;
  }

  const evaluate = compile(column);
  return {
    inputs,
    of(values) {
      row = values;
      return evaluate();
    },
  };
}

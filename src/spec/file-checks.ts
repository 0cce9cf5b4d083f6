// The checks that are of a whole file, because their `assert` uses count, sum, min or max.
import { compileAggregated, usesAggregates } from "../expr/aggregates.js";
import { compileCondition, type Scope } from "../expr/compile.js";
import type { CheckSpec, EntitySpec } from "./entity-spec.js";

export const fileChecksOf = ({ checks }: EntitySpec): CheckSpec[] => checks.filter(({ ofFile }) => ofFile);

/** Compiles a check's `when` or `assert` only to see that it can be, and what it reads. */
export function compileCheckPart({ ofFile }: CheckSpec, text: string, scope: Scope): unknown {
  return ofFile && usesAggregates(text) ? compileAggregated(text, scope) : compileCondition(text, scope);
}

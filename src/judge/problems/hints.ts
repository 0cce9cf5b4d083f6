// Tells a likely cause where a whole column is wrong.
import type { Extract, Header } from "../../format/extract.js";
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { MAYBE_IMPLIED, Refusal, type Problem, type ProblemGroup } from "../../values/problem.js";
import { columnRules } from "../rows/column-rules.js";

const SAMPLES = 20;

export function withHints(
  { spec, manifest }: Extract,
  header: Header,
  received: number,
  groups: ProblemGroup[],
  problems: Problem[],
): ProblemGroup[] {
  const fieldOf = (column: ColumnSpec) => header.fieldOf[spec.columns.indexOf(column)]!;

  function hintFor(column: ColumnSpec): string | undefined {
    const samples = problems.filter((problem) => problem.column === column.name && problem.fields).slice(0, SAMPLES);
    const valuesOf = (other: ColumnSpec) => samples.map((problem) => problem.fields![fieldOf(other)] ?? "");
    const takes = (into: ColumnSpec, values: string[]) => {
      const rules = columnRules(spec, into, manifest.date);
      return values.some((text) => text !== "") && values.every((text) => !(rules(text) instanceof Refusal));
    };
    const swaps = spec.columns.filter(
      (other) => other !== column && takes(column, valuesOf(other)) && takes(other, valuesOf(column)),
    );
    const order = header.line === null ? "the spec lists" : `line ${header.line} names`;
    const question = spec.format ? "Are their names and paths right?" : `Are the columns in the order that ${order}?`;
    if (swaps.length === 1)
      return `${column.name} and ${swaps[0]!.name} look swapped: each holds values that fit the other. ${question}`;
    return swaps.length > 1 ? `Other columns hold values that would fit ${column.name}. ${question}` : undefined;
  }

  return groups.map((group) => {
    const column = spec.columns.find(({ name }) => name === group.column);
    const isMisfit = group.code === "bad-value" && group.cause !== MAYBE_IMPLIED;
    const hint = column && isMisfit && group.count > received / 2 ? hintFor(column) : undefined;
    return hint ? { ...group, hint } : group;
  });
}

// Matches the names of a column-name row to a spec's columns.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { sqlName } from "../../spec/sql-name.js";
import type { IsoDate } from "../../values/column-type.js";
import { type Problem, problem } from "../../values/problem.js";
import { closest } from "../../values/spelling.js";
import { excerpt } from "./fields.js";

export interface ColumnMatch {
  /** For each of the spec's columns, its field's index, or -1. */
  fieldOf: number[];
  /** How many of the spec's columns are there. */
  found: number;
  missing: ColumnSpec[];
  /** Fields that are no column of the spec. */
  extra: number[];
  /** Pairs of fields that are one column. */
  twice: [number, number][];
  fits: boolean;
}

export function mayLack(column: ColumnSpec, date: IsoDate): boolean {
  return column.since !== undefined && date < column.since;
}

export function matchColumns(names: string[], spec: EntitySpec, date: IsoDate): ColumnMatch {
  const columnOf = new Map(
    spec.columns.flatMap((column, index) => [column.sqlName, ...column.aliases].map((name) => [name, index] as const)),
  );
  const fieldOf = spec.columns.map(() => -1);
  const extra: number[] = [];
  // The entity's own export brings its id and derived columns too. They are worked out again, not read.
  const computed = [...spec.derive, ...(spec.id ? [spec.id] : [])].map((column) => column.sqlName);
  const given = names.map(sqlName);
  const passedOver = computed.every((name) => given.includes(name)) ? computed : [];
  const twice: [number, number][] = [];
  const seen = new Map<string | number, number>();
  given.forEach((name, field) => {
    const column = columnOf.get(name);
    const earlier = name === "" ? undefined : seen.get(column ?? name);
    seen.set(column ?? name, field);
    if (earlier !== undefined) twice.push([earlier, field]);
    else if (column !== undefined) fieldOf[column] = field;
    else if (!passedOver.includes(name)) extra.push(field);
  });
  const missing = spec.columns.filter((column, index) => fieldOf[index] === -1 && !mayLack(column, date));
  const found = fieldOf.filter((field) => field >= 0).length;
  const fits = found > 0 && missing.length + twice.length + (spec.extraColumns === "refuse" ? extra.length : 0) === 0;
  return { fieldOf, found, missing, extra, twice, fits };
}

export function columnProblems(names: string[], match: ColumnMatch, spec: EntitySpec, line: number): Problem[] {
  const shown = (field: number): string => excerpt(names[field]!);
  const mismatch = (message: string, details: Partial<Problem>): Problem =>
    problem("columns-mismatch", message, { line, ...details });
  const unexplained = new Map(match.extra.map((field) => [field, sqlName(shown(field))]));

  const missing = match.missing.map(({ name, sqlName: wanted, since }) => {
    const near = closest(wanted, [...unexplained.values()]);
    const onlyOther = match.missing.length === 1 && match.extra.length === 1 && spec.extraColumns === "refuse";
    const [field] = [...unexplained].find(([, other]) => other !== "" && (other === near || onlyOther)) ?? [];
    if (field === undefined) {
      const message = since
        ? `The file has no column ${name}, which files have since ${since}. Have it sent, or move its "since" in ${spec.file}.`
        : `The file has no column ${name}. Have it sent, or if older files lack it, give it "since: DATE" in ${spec.file}.`;
      return mismatch(message, { column: name, cause: "missing column" });
    }
    unexplained.delete(field);
    const message = `The file has a column "${shown(field)}" and no ${name}. Did you mean ${name}? Have the name corrected, or add it to that column's "aliases" in ${spec.file}.`;
    return mismatch(message, { column: name, value: shown(field), cause: "misspelt column" });
  });

  const extra = (spec.extraColumns === "refuse" ? [...unexplained.keys()] : []).map((field) => {
    const finding =
      names[field] === "" ? `Column ${field + 1} has no name` : `The spec has no column "${shown(field)}"`;
    const message = `${finding}. Add it to ${spec.file}, or put "extraColumns: ignore" there.`;
    return mismatch(message, { value: shown(field), cause: "extra column" });
  });

  const twice = match.twice.map(([first, second]) => {
    const message = `"${shown(first)}" (column ${first + 1}) and "${shown(second)}" (column ${second + 1}) name the same column. Have one of them renamed or left out.`;
    const column = spec.columns[match.fieldOf.indexOf(first)]?.name ?? null;
    return mismatch(message, { column, value: shown(second), cause: "column named twice" });
  });
  return [...missing, ...extra, ...twice];
}

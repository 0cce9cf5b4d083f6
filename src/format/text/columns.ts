// Matches the names of a column-name row to a spec's columns.
import type { ColumnSpec, EntitySpec, FileColumn } from "../../spec/entity-spec.js";
import { looseName, sqlName } from "../../spec/sql-name.js";
import type { IsoDate } from "../../values/column-type.js";
import { type Problem, problem } from "../../values/problem.js";
import { closest } from "../../values/spelling.js";
import { plural } from "../../values/words.js";
import { excerpt } from "./fields.js";

export interface ColumnMatch {
  /** For each of the spec's columns, its field's index, or -1. */
  fieldOf: number[];
  /** How many of the spec's columns the names show to be there. */
  found: number;
  missing: ColumnSpec[];
  /** Fields that are no column of the spec. */
  extra: number[];
  /** Fields that the spec lists as ignored. */
  ignored: number[];
  /** Pairs of fields that are one column. */
  twice: [number, number][];
  fits: boolean;
}

/** An empty date asks whether a file of any date may. */
export function mayLack({ since, until }: FileColumn, date: IsoDate): boolean {
  return (since !== undefined && date < since) || (until !== undefined && (date > until || date === ""));
}

/** The spec with every column found by its name, for a row of names that the gateway wrote or that positions overrule. */
export function withoutFields(spec: EntitySpec): EntitySpec {
  return { ...spec, columns: spec.columns.map((column) => ({ ...column, field: undefined })) };
}

const exactName = (name: string): string => name.normalize("NFC").trim();

/**
 * A column takes its `field`, else the field with exactly its name or an alias, else the one that is loosely so named.
 * `dropsSigns` lets `Margin %` stand for `Margin` as a last resort, as it could when older files loaded.
 */
export function matchColumns(names: string[], spec: EntitySpec, date: IsoDate, dropsSigns = false): ColumnMatch {
  const fieldOf = spec.columns.map(({ field = Infinity }) => (field <= names.length ? field - 1 : -1));
  const unmatched = new Set([...names.keys()].filter((field) => !fieldOf.includes(field)));
  const named = [...spec.columns.entries()].filter(([, column]) => column.field === undefined);
  const twice: [number, number][] = [];
  const ignored: number[] = [];
  const ignore = (isIt: (column: FileColumn, field: number) => boolean) => {
    const fields = [...unmatched].filter((field) => spec.ignored?.some((column) => isIt(column, field)));
    for (const field of fields) unmatched.delete(field);
    ignored.push(...fields);
  };
  for (const spell of dropsSigns ? [exactName, looseName, sqlName] : [exactName, looseName]) {
    const open = named.filter(([index]) => fieldOf[index] === -1);
    const columnOf = new Map(
      open.flatMap(([index, { name, aliases }]) => [name, ...aliases].map((each) => [spell(each), index] as const)),
    );
    for (const field of columnOf.size > 0 ? unmatched : []) {
      const column = columnOf.get(spell(names[field]!));
      if (column === undefined || names[field] === "") continue;
      unmatched.delete(field);
      if (fieldOf[column] === -1) fieldOf[column] = field;
      else twice.push([fieldOf[column]!, field]);
    }
    ignore(({ name, aliases }, field) => [name, ...aliases].some((each) => spell(each) === spell(names[field]!)));
  }
  // Last, because the entity's own export lacks the ignored columns, and so has others in their places.
  ignore((column, field) => column.field === field + 1);

  // The entity's own export brings its id and derived columns too. They are worked out again, not read.
  const computed = [...spec.derive, ...(spec.id ? [spec.id] : [])].map((column) => column.sqlName);
  const passedOver = computed.map((name) => [...unmatched].find((field) => sqlName(names[field]!) === name));
  const extra = [...unmatched].filter((field) => passedOver.includes(undefined) || !passedOver.includes(field));
  const missing = spec.columns.filter((column, index) => fieldOf[index] === -1 && !mayLack(column, date));
  // With no name to go by, a row that is mostly filled is taken for the names, and a padded title is not.
  const found =
    named.length === 0 && 2 * names.filter(Boolean).length > names.length
      ? fieldOf.filter((field) => field >= 0).length
      : named.filter(([index]) => fieldOf[index]! >= 0).length;
  const fits = found > 0 && missing.length + twice.length + (spec.extraColumns === "refuse" ? extra.length : 0) === 0;
  return { fieldOf, found, missing, extra, ignored, twice, fits };
}

export function columnProblems(names: string[], match: ColumnMatch, spec: EntitySpec, line: number | null): Problem[] {
  const shown = (field: number): string => excerpt(names[field]!);
  const mismatch = (message: string, details: Partial<Problem>): Problem =>
    problem("columns-mismatch", message, { line, ...details });
  const unexplained = new Map(match.extra.map((field) => [field, sqlName(shown(field))]));

  const missing = match.missing.map(({ name, sqlName: wanted, since, until, field: place }) => {
    if (place !== undefined) {
      const message = `${name} has "field: ${place}" in ${spec.file}, but the file names only ${plural(names.length, "column")}. Have the column sent, or correct the setting.`;
      return mismatch(message, { column: name, cause: "missing column" });
    }
    const near = closest(wanted, [...unexplained.values()]);
    const onlyOther = match.missing.length === 1 && match.extra.length === 1 && spec.extraColumns === "refuse";
    const [field] = [...unexplained].find(([, other]) => other !== "" && (other === near || onlyOther)) ?? [];
    if (field === undefined) {
      const limits = Object.entries({ since, until }).filter(([, date]) => date);
      const message =
        limits.length > 0
          ? `The file has no column ${name}, which files have ${limits.flat().join(" ")}. Have it sent, or set its "since" or "until" in ${spec.file} to fit.`
          : `The file has no column ${name}. Have it sent, or in ${spec.file} give it "since: DATE" if older files lack it, or "until: DATE" if it has ended.`;
      const renamed =
        match.extra.length > 0 ? ` If it was renamed, add the file's name for it to its "aliases" instead.` : "";
      return mismatch(message + renamed, { column: name, cause: "missing column" });
    }
    unexplained.delete(field);
    const message = `The file has a column "${shown(field)}" and no ${name}. Did you mean ${name}? Have the name corrected, or add it to that column's "aliases" in ${spec.file}.`;
    return mismatch(message, { column: name, value: shown(field), cause: "misspelt column" });
  });

  const extra = (spec.extraColumns === "refuse" ? [...unexplained.keys()] : []).map((field) => {
    const finding =
      names[field] === "" ? `Column ${field + 1} has no name` : `The spec has no column "${shown(field)}"`;
    const name = sqlName(names[field]!);
    const needsPlace = name === "" || spec.columns.some((column) => column.sqlName === name);
    const how = needsPlace ? ` under a name of its own with "field: ${field + 1}"` : "";
    const message = `${finding}. Add it to ${spec.file}${how}, with the type "ignore" if no table is to keep it, or put "extraColumns: ignore" there.`;
    const renamed =
      missing.some(({ cause }) => cause === "missing column") && names[field] !== ""
        ? ` If it is a missing column under a new name, add it to that column's "aliases" instead.`
        : "";
    return mismatch(message + renamed, { value: shown(field), cause: "extra column" });
  });

  const twice = match.twice.map(([first, second]) => {
    const message = `"${shown(first)}" (column ${first + 1}) and "${shown(second)}" (column ${second + 1}) name the same column. Have one of them renamed or left out, or choose one with "field: ${first + 1}" in ${spec.file}.`;
    const column = spec.columns[match.fieldOf.indexOf(first)]?.name ?? null;
    return mismatch(message, { column, value: shown(second), cause: "column named twice" });
  });
  return [...missing, ...extra, ...twice];
}

// Matches a file's columns to a spec's, and says how each is to be read.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { looseName } from "../../spec/sql-name.js";
import { isNumeric } from "../../values/column-type.js";
import { isSameZone } from "../../values/parsers/zone.js";
import { type Problem, problem } from "../../values/problem.js";
import type { Extract, Header } from "../extract.js";
import { columnProblems, matchColumns } from "../text/columns.js";
import { excerpt, sheetDelimiter } from "../text/fields.js";
import type { Holding, ParquetColumn } from "./columns.js";
import type { Field } from "./row-group.js";
import { spellerOf } from "./spell.js";

const NOT_FINITE = ["NaN", "Infinity", "-Infinity"];

const familyOf = (type: string): string => (isNumeric(type) ? "number" : type === "timestamp" ? "date" : type);

/** Whether the file's values are of the column's own kind, and so have no spelling. A date may also come as a number. */
export function isTyped({ type }: Holding, column: ColumnSpec): boolean {
  return type !== "text" && familyOf(type) === familyOf(column.type);
}

/** The column without the settings that say how text spells its values. An integer may still count cents. */
function withoutSpelling(column: ColumnSpec, holds: Holding, { nulls }: EntitySpec): ColumnSpec {
  return {
    ...column,
    ...{ format: undefined, pivot: undefined, strip: undefined, decimalMark: "." },
    impliedDecimals: holds.type === "integer" && column.impliedDecimals,
    nulls: nulls.filter((word) => NOT_FINITE.includes(word)),
  };
}

/** An instant is kept in UTC, unless its column names another zone. */
function showsUtc(column: ColumnSpec | undefined): boolean {
  if (!column || familyOf(column.type) !== "date") return true;
  return column.zone !== undefined && !isSameZone(column.zone, "UTC");
}

function unreadableColumn({ name }: ParquetColumn, what: string, spec: EntitySpec, column?: ColumnSpec): Problem {
  const remedy = column ? `take ${column.name} out of ${spec.file} and put` : "to leave it out, put";
  const message =
    `The column "${excerpt(name)}" is ${what}, which cannot be read. Have it sent as plain columns or as text, ` +
    `or ${remedy} "extraColumns: ignore" ${column ? "there" : `in ${spec.file}`}.`;
  return problem("columns-mismatch", message, {
    column: column?.name ?? null,
    value: excerpt(name),
    cause: "unreadable column",
  });
}

/** Only the columns that the spec takes, or that a control total is of, are ever decoded. */
export function matchFields(
  columns: ParquetColumn[],
  { spec, manifest }: Extract,
): { header: Header; fields: Field[]; problems: Problem[] } {
  const names = columns.map(({ name }) => name);
  const match = matchColumns(names, spec, manifest.date);
  const columnAt = (field: number) => spec.columns[match.fieldOf.indexOf(field)];
  const unreadable = columns.flatMap((column, field) => {
    const isWanted = columnAt(field) || (spec.extraColumns === "refuse" && match.extra.includes(field));
    const { holds } = column;
    return isWanted && holds.type === "unreadable" ? unreadableColumn(column, holds.what, spec, columnAt(field)) : [];
  });
  const extra = match.extra.filter((field) => columns[field]!.holds.type !== "unreadable");
  const mismatches = match.fits ? [] : columnProblems(names, { ...match, extra }, spec, null);

  const summed = manifest.hash?.kind === "sum" ? looseName(manifest.hash.column) : null;
  const fields = columns.map((column, field) => {
    const isRead = columnAt(field) || looseName(column.name) === summed;
    return { column, spell: isRead ? spellerOf(column, showsUtc(columnAt(field))) : null };
  });
  const asRead = spec.columns.map((column, index) => {
    const holds = columns[match.fieldOf[index]!]?.holds;
    return holds && isTyped(holds, column) ? withoutSpelling(column, holds, spec) : column;
  });
  const header = { names, line: null, delimiter: sheetDelimiter(spec), fieldOf: match.fieldOf, columns: asRead };
  return { header, fields, problems: [...unreadable, ...mismatches] };
}

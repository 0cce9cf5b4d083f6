// A file that was sorted with its column names has records above them. With no count, only their look can show it.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { patternOf } from "../../spec/pattern.js";
import { fromCanonical } from "../../values/canonical.js";
import { valueParser } from "../../values/parse.js";
import { type Problem, Refusal, problem } from "../../values/problem.js";
import type { Header, SplitLine } from "../extract.js";
import { detailsOf } from "../text/fields.js";
import { cleanserOf } from "./cleansed.js";

/** `lines` are those above the column names that have a record's width. */
export function recordsAbove(lines: SplitLine[], spec: EntitySpec, header: Header): Problem[] {
  const isValid = ({ fields }: SplitLine): boolean =>
    spec.columns.every((column, index) => {
      const text = cleanserOf(spec, column)(fields[header.fieldOf[index]!] ?? "");
      if (text === "") return true;
      const value = valueParser(column)(text);
      if (value instanceof Refusal) return false;
      const isListed = column.values?.some((listed) => fromCanonical(column, listed) === value) ?? true;
      return isListed && (column.pattern === undefined || patternOf(column.pattern).test(text));
    });

  const message =
    `This line reads as a record, but lies above the column names on line ${header.line}, so it would not load. ` +
    "The file may have been sorted with its names: have them put first. " +
    `If the line is a title, have it left out, or give a column a "pattern" in ${spec.file} that the title does not fit.`;
  return lines
    .filter((line) => 2 * line.fields.filter(Boolean).length > header.names.length && isValid(line))
    .map(({ line, text, fields }) =>
      problem("row-shape", message, { line, cause: "record above the column names", ...detailsOf(text, fields) }),
    );
}

// What a spec says that a file states of itself: its header, its trailer, and the column that dates it.
import { readingPattern, withDay } from "../../values/date-format.js";
import { type EntitySpec, valueColumns } from "../entity-spec.js";
import { dateColumnOf, type PatternPart, partsOf } from "../line-pattern.js";
import { withoutLookups } from "../without-lookups.js";
import type { YamlPath } from "../yaml/messages.js";
import { checkAt, columnNamed, type SpecFile } from "./spec-file.js";

const ALLOWED =
  "{date:yyyyMMdd}, {seq}, {source}, {count}, {count+2}, {sum:COLUMN}, {any:6}, and a width as in {count:8}";

export function checkStatedLines(file: SpecFile, spec: EntitySpec): void {
  for (const place of ["header", "trailer"] as const) {
    spec.manifest?.[place]?.forEach((pattern, index) => {
      for (const part of partsOf(pattern, spec.columns)) checkPart(file, spec, ["manifest", place, index], part);
    });
  }
  const name = dateColumnOf(spec);
  if (name === undefined) return;
  const path = ["manifest", "date", "column"];
  const { type } = columnNamed(file, path, spec.columns, name);
  if (type !== "date" && type !== "timestamp")
    throw file.errorAt(path, `${name} is ${type}, so it cannot date the file. Name a date or timestamp column.`);
}

function checkPart(file: SpecFile, spec: EntitySpec, path: YamlPath, part: PatternPart): void {
  const refuse = (finding: string) => file.errorAt(path, `manifest.${String(path[1])} ${finding}`);
  if (part.kind === "unknown") throw refuse(`cannot have {${part.text}}. It may have ${ALLOWED}.`);
  if (part.kind === "date") checkAt(file, path, () => readingPattern(withDay(part.format)));
  if (part.kind === "source" && !spec.sources) throw refuse("has {source}, so add sources.");
  if (part.kind === "count" && part.alsoLines.length > 0 && !spec.records)
    throw refuse(`counts the lines ${part.alsoLines.join(" and ")}, so say under "records" which lines are rows.`);
  if (part.kind !== "sum") return;

  const column = columnNamed(file, path, valueColumns(spec), part.column);
  if (column.type !== "integer" && column.type !== "decimal")
    throw file.errorAt(path, `${column.name} is ${column.type}, so it has no sum.`);
  if (!valueColumns(withoutLookups(spec, [...(file.value.lookups?.keys() ?? [])]).spec).includes(column))
    throw refuse(`has a total of ${column.name}, which needs a lookup. A total may use only the file's own values.`);
}

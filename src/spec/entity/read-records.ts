// Which of a file's lines are an entity's rows, and which give them more columns.
import type { ColumnSpec, EntitySpec } from "../entity-spec.js";
import { partsOf } from "../line-pattern.js";
import { didYouMean, type YamlPath } from "../yaml/messages.js";
import type { SpecFile } from "./spec-file.js";

export function readRecords(file: SpecFile, columns: ColumnSpec[]): EntitySpec["records"] {
  const { records } = file.value;
  const groups = [...(records?.groups ?? [])];
  for (const setting of ["skip", "take"] as const)
    records?.[setting]?.forEach((pattern, index) => checkPattern(file, ["records", setting, index], pattern));
  for (const [name, pattern] of groups) checkPattern(file, ["records", "groups", name], pattern);
  checkGroupColumns(file, columns, [...(records?.groups?.keys() ?? [])]);
  return records && { ...records, groups: records.groups && Object.fromEntries(groups) };
}

function checkPattern(file: SpecFile, path: YamlPath, pattern: string): void {
  const setting = `records.${String(path[1])}`;
  if (partsOf(pattern).some(({ kind }) => kind !== "text" && kind !== "*" && kind !== "any"))
    throw file.errorAt(path, `${setting} may have only * and {any:6}. Counts and dates go in a header or a trailer.`);
}

function checkGroupColumns(file: SpecFile, columns: ColumnSpec[], groups: string[]): void {
  for (const { name, group, position } of columns) {
    if (!group) continue;
    const refuse = (message: string) => file.errorAt(["columns", name, "group"], message);
    if (!groups.includes(group.name)) {
      const advice = didYouMean(group.name, groups) || ` Add it: records: { groups: { ${group.name}: "5*" } }.`;
      throw refuse(`${name} is of the group ${group.name}, which is not in records.groups.${advice}`);
    }
    if ((position === undefined) === (group.field === undefined))
      throw refuse(
        `${name} needs its place on the ${group.name} line: a field or, in fixed-width records, a position.`,
      );
  }
  if (columns.every(({ group }) => group))
    throw file.errorAt(["columns"], "every column is of a group. List at least one that the rows themselves bring.");
}

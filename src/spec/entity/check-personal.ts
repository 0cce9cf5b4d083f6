// A column can be marked as personal only if a file still loads in the same way once it has been erased.
import { compileCondition } from "../../expr/compile.js";
import { findColumn, valueColumns, type EntitySpec } from "../entity-spec.js";
import { erasedWith } from "../erased-cells.js";
import { fileChecksOf } from "../file-checks.js";
import { dateColumnOf, partsOf } from "../line-pattern.js";
import { usesOf } from "../scope.js";
import type { SpecFile } from "./spec-file.js";

export function checkPersonal(file: SpecFile, spec: EntitySpec): EntitySpec {
  for (const { name, sqlName } of spec.columns.filter(({ personal }) => personal)) {
    const why = whyNeeded(spec, sqlName);
    if (why) throw file.errorAt(["columns", name, "personal"], `${name} cannot be personal, because ${why}.`);
  }
  return spec;
}

function whyNeeded(spec: EntitySpec, column: string): string | undefined {
  const { key, deleteWhen, lookups, manifest } = spec;
  if (key.length === 0) return "erase finds a person's rows by their key, and there is none. Add key: [NAME]";
  if (key.includes(column)) return "it is in the key, which erase leaves. Remove personal, or choose another key";

  const erased = erasedWith(spec, [{ columns: [column] }]);
  const isErased = (name = "") => erased.columns.includes(findColumn(valueColumns(spec), name)?.sqlName ?? "");
  const deleting = deleteWhen === undefined ? [] : usesOf(spec, (scope) => compileCondition(deleteWhen, scope)).columns;
  const stated = [...(manifest?.header ?? []), ...(manifest?.trailer ?? [])].flatMap((line) =>
    partsOf(line, spec.columns),
  );
  const uses = {
    deleteWhen: deleting.some(({ name }) => isErased(name)),
    "a lookup's asOf": lookups.some(({ asOf }) => typeof asOf === "object" && isErased(asOf.column)),
    "a total": stated.some((part) => part.kind === "sum" && isErased(part.column)),
    "manifest.date": isErased(dateColumnOf(spec)),
    "a check of the whole file": fileChecksOf(spec).some(({ name }) => erased.checks.includes(name)),
  };
  const [user] = Object.entries(uses).find(([, isUsed]) => isUsed) ?? [];
  return user && `${user} uses it, and would not hold once it is erased. Remove one of the two`;
}

// Compiles each of a spec's expressions, and checks that it reads only what is known by the time it runs.
// A row goes: columns, deleteWhen, derived columns that need no lookup, lookups, other derived columns, checks.
import { compileCondition, compileValue } from "../../expr/compile.js";
import type { EntitySpec, LookupSpec, NamedColumn } from "../entity-spec.js";
import { compileCheckPart } from "../file-checks.js";
import { derivedBeforeLookups, usesOf, type Uses } from "../scope.js";
import type { YamlPath } from "../yaml/messages.js";
import { checkAt, type SpecFile } from "./spec-file.js";

/** Returns the spec with each lookup reading only the columns that its expressions name. */
export function checkExpressions(file: SpecFile, spec: EntitySpec): EntitySpec {
  const read: Uses["lookups"] = [];
  const compiled = (path: YamlPath, text: string, column?: NamedColumn): Uses => {
    const uses = checkAt(file, path, () =>
      usesOf(spec, (scope) => (column ? compileValue(text, scope, column) : compileCondition(text, scope))),
    );
    read.push(...uses.lookups);
    return uses;
  };

  if (spec.deleteWhen !== undefined) {
    const { columns, lookups } = compiled(["deleteWhen"], spec.deleteWhen);
    if (lookups.length > 0 || columns.some((column) => "from" in column)) {
      throw file.errorAt(["deleteWhen"], "deleteWhen may use only the file's own columns, since it runs first.");
    }
  }
  spec.derive.forEach((column, index) => {
    const path = ["derive", column.name, "from"];
    const { columns } = compiled(path, column.from, column);
    const later = spec.derive.slice(index).find((other) => columns.includes(other));
    if (later)
      throw file.errorAt(path, `${column.name} uses ${later.name}, but may use only what is derived above it.`);
  });
  for (const check of spec.checks) {
    for (const part of ["when", "assert"] as const) {
      const [path, text] = [["checks", check.name, part], check[part]];
      if (text === undefined) continue;
      const { lookups } = checkAt(file, path, () => usesOf(spec, (scope) => compileCheckPart(check, text, scope)));
      read.push(...lookups);
      if (check.ofFile && lookups.length > 0)
        throw file.errorAt(
          path,
          "a check of the whole file cannot read a lookup. Derive a column from it, and use that.",
        );
    }
  }

  const early = new Set([...spec.columns, ...derivedBeforeLookups(spec)].map((column) => column.sqlName));
  const lookups = spec.lookups.map((lookup) => {
    const path = ["lookups", lookup.name];
    const uses = lookup.when === undefined ? undefined : compiled([...path, "when"], lookup.when);
    if (uses?.lookups.length || inputsOf(lookup, uses).some((name) => !early.has(name))) {
      const message = `the lookup ${lookup.name} depends on a lookup. It may use only columns that need none.`;
      throw file.errorAt(path, message);
    }
    const reads = lookup.reads.filter((column) =>
      read.some((use) => use.name === lookup.name && use.sqlName === column.sqlName),
    );
    const unknown = lookup.entity === spec.entity && reads.find((column) => !early.has(column.sqlName));
    if (unknown) {
      const reason = "the file's own rows get that only after their lookups";
      throw file.errorAt(
        path,
        `${lookup.name}.${unknown.name} cannot be read in a lookup of the same entity: ${reason}.`,
      );
    }
    return { ...lookup, reads };
  });
  return { ...spec, lookups };
}

function inputsOf({ on, asOf }: LookupSpec, when?: Uses): string[] {
  return [
    ...on.map((pair) => pair.ours),
    ...(typeof asOf === "object" ? [asOf.column] : []),
    ...(when?.columns.map((column) => column.sqlName) ?? []),
  ];
}

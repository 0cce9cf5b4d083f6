// A spec that is read on its own has no other entities to look up.
import { compileCondition, compileValue, type Scope } from "../expr/compile.js";
import type { EntitySpec } from "./entity-spec.js";
import type { Draft } from "./read-entity.js";
import { parentsOf } from "./read-lookups.js";
import { usesOf } from "./scope.js";
import { sqlName } from "./sql-name.js";

/** Takes out the lookups, and each derived column and check that depends on one, and names them. */
export function withoutLookups({ file, spec }: Draft): { spec: EntitySpec; leftOut: string[] } {
  const leftOut = [...new Set(parentsOf(file).map(({ entity }) => `lookup of ${entity}`))];
  const lookups = new Set([...(file.value.lookups?.keys() ?? [])].map(sqlName));
  const dropped = new Set<string>();

  const needsLookup = (compile: (scope: Scope) => unknown): boolean => {
    let needs = false;
    const watching = (scope: Scope): Scope => ({
      names: scope.names,
      resolve(name, lookup) {
        needs ||= lookup === null ? dropped.has(sqlName(name)) : lookups.has(sqlName(lookup));
        return scope.resolve(name, lookup);
      },
    });
    try {
      usesOf(spec, (scope) => compile(watching(scope)));
    } catch {
      // An expression that is wrong for another reason stays in, and is reported with its line.
    }
    return needs;
  };

  const derive = spec.derive.filter((column) => {
    if (!needsLookup((scope) => compileValue(column.from, scope, column))) return true;
    dropped.add(column.sqlName);
    leftOut.push(`derived column ${column.name}`);
    return false;
  });
  const checks = spec.checks.filter(({ name, when, assert }) => {
    if (![when, assert].some((text) => text && needsLookup((scope) => compileCondition(text, scope)))) return true;
    leftOut.push(`check ${name}`);
    return false;
  });
  const by = spec.reconcile.by.filter((name) => !dropped.has(name));
  return { spec: { ...spec, derive, checks, reconcile: { by } }, leftOut };
}

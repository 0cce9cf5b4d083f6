// For where there is nothing to look up in: a spec read on its own, or a check without the target.
import { compileValue, type Scope } from "../expr/compile.js";
import type { EntitySpec } from "./entity-spec.js";
import { compileCheckPart } from "./file-checks.js";
import { usesOf } from "./scope.js";
import { sqlName } from "./sql-name.js";

/** Takes out these lookups, and each derived column and check that depends on one. `leftOut` names the latter. */
export function withoutLookups(spec: EntitySpec, names: string[]): { spec: EntitySpec; leftOut: string[] } {
  const leftOut: string[] = [];
  const lookups = new Set(names.map(sqlName));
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
  const checks = spec.checks.filter((check) => {
    const { name, when, assert } = check;
    if (![when, assert].some((text) => text && needsLookup((scope) => compileCheckPart(check, text, scope))))
      return true;
    leftOut.push(`check ${name}`);
    return false;
  });
  const by = spec.reconcile.by.filter((name) => !dropped.has(name));
  const kept = spec.lookups.filter(({ name }) => !names.includes(name));
  return { spec: { ...spec, lookups: kept, derive, checks, reconcile: { by } }, leftOut };
}

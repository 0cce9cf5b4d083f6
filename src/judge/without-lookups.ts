import type { EntitySpec, LookupSpec } from "../spec/entity-spec.js";
import { namesUsed } from "./names-used.js";

/** The spec without some lookups, and without the derived columns and checks that depend on them. */
export function withoutLookups(spec: EntitySpec, isDropped: (lookup: LookupSpec) => boolean): EntitySpec {
  const lookups = new Set(spec.lookups.filter(isDropped).map((lookup) => lookup.name));
  if (lookups.size === 0) return spec;
  const columns = new Set<string>();
  const depends = (text: string | undefined) => {
    const used = text === undefined ? undefined : namesUsed(spec, text);
    return used?.lookups.some((name) => lookups.has(name)) || used?.columns.some((name) => columns.has(name));
  };
  for (const derived of spec.derive) if (depends(derived.from)) columns.add(derived.sqlName);
  return {
    ...spec,
    lookups: spec.lookups.filter((lookup) => !lookups.has(lookup.name)),
    derive: spec.derive.filter((derived) => !columns.has(derived.sqlName)),
    checks: spec.checks.filter((check) => !depends(check.assert) && !depends(check.when)),
  };
}

// A column with `field` is read from its place, whatever the name there, so a writer must put it in that place.
import type { EntitySpec } from "../../spec/entity-spec.js";

/** For each field to write, which of `names` it is, or -1 for a gap. Null where the names can stay as they are. */
export function fieldOrder(names: string[], spec: EntitySpec | undefined): number[] | null {
  const placed = spec?.header ? spec.columns.filter(({ field }) => field !== undefined) : [];
  if (placed.length === 0 || !placed.every(({ name }) => names.includes(name))) return null;
  const sourceOf = new Map(placed.map(({ name, field }) => [field! - 1, names.indexOf(name)]));
  const others = [...names.keys()].filter((source) => ![...sourceOf.values()].includes(source));
  const length = Math.max(names.length, ...placed.map(({ field }) => field!));
  return Array.from({ length }, (_, field) => sourceOf.get(field) ?? others.shift() ?? -1);
}

import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { isRelativeDate } from "../../values/dates.js";

/**
 * Whether a record that an earlier load accepted may go unjudged when its bytes come again. It may only if nothing but
 * those bytes decides its values and problems, and nothing needs the values of an unchanged row.
 */
export function cacheApplies(spec: EntitySpec): boolean {
  return (
    // Any other file's import rows are its own, unchanged or not.
    spec.mode === "snapshot" &&
    // A parent's rows may have changed.
    spec.lookups.length === 0 &&
    !spec.columns.some(hasRelativeBound) &&
    // A key in a repeated hour is held against the file's other keys.
    !spec.columns.some(({ sqlName, zone }) => zone !== undefined && spec.key.includes(sqlName))
  );
}

const hasRelativeBound = ({ min, max }: ColumnSpec) =>
  [min, max].some((bound) => bound !== undefined && isRelativeDate(bound));

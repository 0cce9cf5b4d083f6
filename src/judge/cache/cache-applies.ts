import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { isRelativeDate } from "../../values/dates.js";
import type { Counts } from "../../values/feed.js";
import { thresholds } from "../../values/thresholds.js";
import type { CacheUse } from "./record-cache.js";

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
    !spec.checks.some(({ ofFile }) => ofFile) &&
    !spec.columns.some(hasRelativeBound) &&
    // A key in a repeated hour is held against the file's other keys.
    !spec.columns.some(({ sqlName, zone }) => zone !== undefined && spec.key.includes(sqlName))
  );
}

/** `previous` is the feed's last load. */
export function cacheUseFor(spec: EntitySpec, previous: { counts: Counts; currentRows: number } | null): CacheUse {
  if (!cacheApplies(spec) || (previous?.currentRows ?? 0) > thresholds.cachedRows) return "off";
  // Which of a key's rows is the last takes a second reading, if one of them is known.
  return spec.duplicates === "last" && previous?.counts.duplicates ? "fill" : "use";
}

const hasRelativeBound = ({ min, max }: ColumnSpec) =>
  [min, max].some((bound) => bound !== undefined && isRelativeDate(bound));

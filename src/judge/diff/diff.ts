// One join of a file's fingerprints with the baseline's gives duplicates, changes and deletions.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { Intent, INTENT_WORD, LINE_WORD, WORDS } from "../../values/fingerprint.js";
import { Fate, newFates, setFate } from "./fates.js";
import { joinerFor, type AffectedVersions, type Diff } from "./join.js";
import type { Partitions } from "./partitions.js";

export function emptyDiff(): Diff {
  const counts = {
    inserted: 0,
    updated: 0,
    unchanged: 0,
    deleted: 0,
    duplicates: 0,
    contradicted: 0,
    rewriting: 0,
    accepted: 0,
    disputed: 0,
  };
  return { ...counts, fates: newFates(), otherLines: new Map() };
}

/** Without a key there is nothing to compare: every sound row is new. */
export function openEveryRow(diff: Diff, fingerprints: Int32Array): void {
  for (let at = 0; at < fingerprints.length; at += WORDS) {
    if (fingerprints[at + INTENT_WORD] !== Intent.keep) continue;
    setFate(diff.fates, fingerprints[at + LINE_WORD]!, Fate.opened);
    diff.inserted++;
    diff.accepted++;
  }
}

export function diffPartitions(
  spec: EntitySpec,
  file: Partitions,
  baseline: Partitions,
  diff: Diff,
  { closed, deleted, withheld }: AffectedVersions,
  opening: number[] = [],
): void {
  const rules = {
    mode: spec.mode,
    lastWins: spec.duplicates === "last",
    opening: opening.length > 0 && spec.mode !== "append" ? new Set(opening) : null,
  };
  for (let partition = 0; partition < file.count; partition++) {
    const rows = file.sizeOf(partition);
    const pagesOf = (side: Partitions) => () => side.pagesOf(partition);
    joinerFor(rows)({
      ...rules,
      rows,
      file: pagesOf(file),
      baseline: pagesOf(baseline),
      diff,
      closed,
      deleted,
      withheld,
    });
  }
}

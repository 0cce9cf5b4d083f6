import type { FileRecord } from "../control/files.js";
import { feedKey, inLoadOrder, parentEntities, rankAmong } from "../intake/queue.js";
import { seesLaterDates } from "../load/lookups.js";
import type { Specs } from "../spec/entity-spec.js";
import { compareText } from "../values/compare.js";

/**
 * In the order of any load: by date, parents first. But a file that looks past its own date (`asOf: latest`, say) waits for the parent
 * files that had loaded before it did, so that it finds what it found then. Whatever follows that file waits too.
 */
export function inReplayOrder<File extends FileRecord>(specs: Specs, files: File[]): File[] {
  const looksAhead = (file: FileRecord, parent: string) =>
    seesLaterDates(specs.entities.get(file.entity!)!, parent, file.waived);
  const ordered = inLoadOrder(specs, files);
  if (!files.some((file) => parentEntities(specs, file).some((parent) => looksAhead(file, parent)))) return ordered;

  /** The date by which each file is sorted: its own, or that of the last file that must come before it. */
  const sortDates = new Map<File, string>();
  const lastSortDates = new Map<string, string>();
  const entities = [...specs.entities.keys()];
  const filesOf = new Map(entities.map((entity) => [entity, ordered.filter((file) => file.entity === entity)]));
  for (const file of [...filesOf.values()].flat()) {
    let sortDate = [file.date!, lastSortDates.get(feedKey(file)) ?? ""].sort()[1]!;
    for (const parent of parentEntities(specs, file)) {
      const seenUpTo = looksAhead(file, parent) ? (file.loadId ?? 0) : 0;
      for (const other of filesOf.get(parent)!) {
        const comesFirst = other.date! <= file.date! || (other.loadId ?? Infinity) < seenUpTo;
        if (comesFirst && sortDates.get(other)! > sortDate) sortDate = sortDates.get(other)!;
      }
    }
    sortDates.set(file, sortDate);
    lastSortDates.set(feedKey(file), sortDate);
  }
  const rankOf = rankAmong(specs, files);
  return ordered.sort((a, b) => compareText(sortDates.get(a)!, sortDates.get(b)!) || rankOf(a) - rankOf(b));
}

import type { FileRecord } from "../control/files.js";
import { feedKey, inLoadOrder, parentEntities } from "../intake/queue.js";
import { seesLaterDates } from "../load/lookups.js";
import type { Specs } from "../spec/entity-spec.js";
import { compareText } from "../values/compare.js";

/**
 * By date, parents first, as ever. But a file that looks past its own date (`asOf: latest`, say) waits for the parent
 * files that had loaded before it did, so that it finds what it found then. Whatever follows that file waits too.
 */
export function inReplayOrder(specs: Specs, files: FileRecord[]): FileRecord[] {
  const looksAhead = (file: FileRecord, parent: string) =>
    seesLaterDates(specs.entities.get(file.entity!)!, parent, file.waived);
  const ordered = inLoadOrder(specs, files);
  if (!files.some((file) => parentEntities(specs, file).some((parent) => looksAhead(file, parent)))) return ordered;

  const turns = new Map<FileRecord, string>();
  const lastTurns = new Map<string, string>();
  const entities = [...specs.entities.keys()];
  const filesOf = new Map(entities.map((entity) => [entity, ordered.filter((file) => file.entity === entity)]));
  for (const file of [...filesOf.values()].flat()) {
    let turn = [file.date!, lastTurns.get(feedKey(file)) ?? ""].sort()[1]!;
    for (const parent of parentEntities(specs, file)) {
      const seenUpTo = looksAhead(file, parent) ? (file.loadId ?? 0) : 0;
      for (const other of filesOf.get(parent)!) {
        const comesFirst = other.date! <= file.date! || (other.loadId ?? Infinity) < seenUpTo;
        if (comesFirst && turns.get(other)! > turn) turn = turns.get(other)!;
      }
    }
    turns.set(file, turn);
    lastTurns.set(feedKey(file), turn);
  }
  // The sort is stable, and they went in parents first, each entity by date.
  return [...turns].sort(([, a], [, b]) => compareText(a, b)).map(([file]) => file);
}

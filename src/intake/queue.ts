// The order in which held files load, and which may load side by side.
import type { FileRecord } from "../control/files.js";
import { sharersOf } from "../format/delivery/shares.js";
import type { Specs } from "../spec/entity-spec.js";

/** How far down the queue to look for a file that can go beside those that are loading. */
const LOOK_AHEAD = 1000;

export const feedKey = ({ entity, source }: FileRecord): string => `${entity}@${source}`;

export function parentEntities(specs: Specs, { entity }: FileRecord): string[] {
  const lookups = specs.entities.get(entity ?? "")?.lookups ?? [];
  return lookups.map((lookup) => lookup.entity).filter((parent) => parent !== entity);
}

/** Parents rank first. Entities that share numbered files rank as the last of them, so that the numbers order them. */
export function rankAmong(specs: Specs, files: FileRecord[]): (file: FileRecord) => number {
  const ranks = new Map([...specs.entities.keys()].map((entity, rank) => [entity, rank]));
  for (const { name, bundle, entity } of files) {
    if (bundle === null || !specs.entities.get(entity ?? "")?.sequence) continue;
    const sharers = sharersOf(name, specs).map((spec) => spec.entity);
    const last = Math.max(...sharers.map((sharer) => ranks.get(sharer)!));
    for (const sharer of sharers) ranks.set(sharer, last);
  }
  return ({ entity }) => ranks.get(entity ?? "") ?? -1;
}

/**
 * By date, then parents first, then by number and arrival. The files that a forced repair left keep to that repair's order, and each goes
 * before any other file of its date or a later one.
 */
export function inLoadOrder<File extends FileRecord>(specs: Specs, files: File[]): File[] {
  const [rankOf, ownRankOf] = [rankAmong(specs, files), rankAmong(specs, [])];
  // A file that has loaded with no number was its date's only one. Any other is yet to be given the next.
  const numberOf = ({ sequence, loadId }: FileRecord) => sequence ?? (loadId === null ? Number.MAX_SAFE_INTEGER : 0);
  const sorted = files.toSorted((a, b) => {
    if (a.date !== b.date) return (a.date ?? "") < (b.date ?? "") ? -1 : 1;
    return rankOf(a) - rankOf(b) || numberOf(a) - numberOf(b) || ownRankOf(a) - ownRankOf(b) || a.id - b.id;
  });
  const others = sorted.filter(({ replay }) => replay === null);
  const replays = sorted.filter(({ replay }) => replay !== null).sort((a, b) => a.replay! - b.replay!);
  // A repair's order may leave an early date until late, so it is the earliest date still to come that counts.
  const earliest = replays.map(({ date }) => date!);
  for (let at = earliest.length - 2; at >= 0; at--)
    if (earliest[at + 1]! < earliest[at]!) earliest[at] = earliest[at + 1]!;
  const ordered: File[] = [];
  let next = 0;
  for (const other of others) {
    while (next < replays.length && earliest[next]! <= (other.date ?? "")) ordered.push(replays[next++]!);
    ordered.push(other);
  }
  return [...ordered, ...replays.slice(next)];
}

/** Processes each file, up to `width` at once. None overtakes a file of its own feed or of a parent. */
export async function scheduleLoads(
  specs: Specs,
  files: FileRecord[],
  width: number,
  process: (file: FileRecord) => Promise<void>,
): Promise<void> {
  const queue = [...files];
  const running = new Map<FileRecord, { isAlone: boolean; done: Promise<void> }>();
  try {
    while (queue.length > 0) {
      const isFull = running.size >= width || [...running.values()].some(({ isAlone }) => isAlone);
      const index = isFull ? -1 : nextToLoad(specs, queue, [...running.keys()]);
      if (index < 0) await Promise.race([...running.values()].map(({ done }) => done));
      else {
        const file = queue.splice(index, 1)[0]!;
        running.set(file, { isAlone: goesAlone(file), done: process(file).then(() => void running.delete(file)) });
      }
    }
    await Promise.all([...running.values()].map(({ done }) => done));
  } finally {
    // Nothing may still be loading when the lock is released.
    await Promise.allSettled([...running.values()].map(({ done }) => done));
  }
}

/** After a crash, so that the next one is blamed on the right file. A bundle holds more feeds than its first record's. */
const goesAlone = ({ crashes, bundle }: FileRecord) => crashes > 0 || bundle !== null;

function nextToLoad(specs: Specs, queue: FileRecord[], running: FileRecord[]): number {
  const feedsAhead = new Set(running.map(feedKey));
  const entitiesAhead = new Set(running.map(({ entity }) => entity));
  const parentsInUse = new Set(running.flatMap((file) => parentEntities(specs, file)));
  for (let index = 0; index < Math.min(queue.length, LOOK_AHEAD); index++) {
    const file = queue[index]!;
    if (goesAlone(file)) return running.length === 0 ? index : -1;
    const parents = parentEntities(specs, file);
    const isBehind = feedsAhead.has(feedKey(file)) || parents.some((parent) => entitiesAhead.has(parent));
    // A parent waits too, so that `asOf: latest` finds the same rows however many files load at once.
    if (!isBehind && !parentsInUse.has(file.entity ?? "")) return index;
    feedsAhead.add(feedKey(file));
    entitiesAhead.add(file.entity);
    for (const parent of parents) parentsInUse.add(parent);
  }
  return -1;
}

// The other files of a feed that bear on one file's fate.
import { statement } from "../control/control.js";
import { selectFiles, type FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import type { WaitingFile } from "../load/delivery.js";
import { parentFeeds } from "../load/lookups.js";
import type { Specs } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { compareSlots } from "../values/slot.js";

/** A file that was in hand at this many crashes in a row is set aside, until an admin retries it. */
export const MOST_CRASHES = 3;

/** A file that nobody is coming back for, because only `load` has run since, holds nothing up. */
const SETTLING_GRACE_MS = 10_000;

/** A file that its inbox may not send is no part of the feed that it names. */
export const OF_FEED = "entity = ? AND source IS ? AND (entities IS NULL OR instr(entities, json_quote(entity)))";

/** A file with no number stands for its whole date. */
const IN_SLOT = "date = ? AND coalesce(sequence = ?, true)";

const WAITING = ["arriving", "held", "quarantined"];

type Placed = Pick<FileRecord, "entity" | "source" | "date"> & Partial<Pick<FileRecord, "sequence" | "replay">>;

/** The held files that are known to wait for something. Any other has only just been taken, by another command. */
export function judgedAndHeld(home: Home): FileRecord[] {
  return selectFiles(home, "WHERE status = 'held' AND (sound IS NOT NULL OR reason IS NOT NULL) ORDER BY id");
}

/** The first file that a clause selects among those of each waiting status, in order of date and number. */
function firstWaiting(home: Home, clause: string, ...parameters: unknown[]): WaitingFile[] {
  return WAITING.flatMap((status) =>
    selectFiles(home, `WHERE status = ? AND ${OF_FEED} ${clause} LIMIT 1`, status, ...parameters),
  )
    .map(({ name, date, sequence }) => ({ name, date: date!, sequence }))
    .sort(compareSlots);
}

/** The earliest file that may yet load before this one. A feed's first file waits for it. */
export function earlierFile(home: Home, { entity, source, date, sequence = null, replay = null }: Placed) {
  // A file that was its feed's first once does not wait for one that came too late to be.
  const among = replay === null ? "" : "AND replay IS NOT NULL";
  const clause = `${among} AND (date, sequence) < (?, ?) ORDER BY date, sequence`;
  return firstWaiting(home, clause, entity, source, date, sequence).at(0);
}

/** The last numbered file of an earlier date that has come and not loaded. */
export function unfinishedBefore(home: Home, { entity, source, date }: Placed): WaitingFile | undefined {
  const clause = "AND date < ? AND sequence IS NOT NULL ORDER BY date DESC, sequence DESC";
  return firstWaiting(home, clause, entity, source, date).at(-1);
}

/** The highest number of a date's files that have loaded or may yet load, or 0. */
export function lastNumberGiven(home: Home, { entity, source, date }: Placed): number {
  const sql = "SELECT max(sequence) AS last FROM files WHERE status = ? AND entity = ? AND source IS ? AND date = ?";
  const lastOf = (status: string) =>
    statement<{ last: number | null }>(home, sql).get(status, entity, source, date)!.last;
  return Math.max(...["loaded", "held", "quarantined", "rewound"].map((status) => lastOf(status) ?? 0));
}

/** Whether the last file that the feed loaded before this one had a final line break. */
export function lastEndedInLineBreak(
  home: Home,
  { entity, source, date, sequence = null }: Placed,
): boolean | undefined {
  const clause = `WHERE status = 'loaded' AND entity = ? AND source IS ? AND (date, sequence) < (?, ?)
    ORDER BY date DESC, sequence DESC LIMIT 1`;
  return selectFiles(home, clause, entity, source, date, sequence)[0]?.sound?.endsInLineBreak;
}

/** A file that should go before this one, and is only waiting out the few seconds of `settle`. */
export function settlingBefore(home: Home, { id, entity, source, date, sequence }: FileRecord): FileRecord | undefined {
  const isEarlier = "(date, coalesce(sequence, 0), id) < (?, ?, ?) AND sighting ->> 'awaited' IS NULL";
  return firstSettling(home, `${OF_FEED} AND ${isEarlier}`, entity, source, date, sequence ?? 0, id);
}

export function firstSettling(home: Home, test = "true", ...parameters: unknown[]): FileRecord | undefined {
  const clause = `WHERE status = 'arriving' AND ${test}
    AND sighting ->> 'state' IN ('complete', 'whole') AND sighting ->> 'readyAt' > ? LIMIT 1`;
  return selectFiles(home, clause, ...parameters, Date.now() - SETTLING_GRACE_MS)[0];
}

/** Another file for the same feed, date and number that is waiting to load. */
export function resendOf(home: Home, { id, entity, source, date, sequence }: FileRecord): FileRecord | undefined {
  const clause = `WHERE status = 'held' AND ${OF_FEED} AND ${IN_SLOT} AND id > ?`;
  return selectFiles(home, clause, entity, source, date, sequence, id)[0];
}

/**
 * The files that wait for an admin, and need not now that this one has loaded in their place. A later delivery of
 * several files goes on waiting, since it may hold a late or corrected part that this one lacks.
 */
export function supersededBy(home: Home, { id, entity, source, date, sequence }: FileRecord): FileRecord[] {
  const clause = `WHERE status IN ('quarantined', 'held') AND ${OF_FEED} AND date = ? AND sequence IS ?
    AND (status = 'quarantined' OR crashes >= ${MOST_CRASHES}) AND (contents IS NULL OR id < ?)`;
  return selectFiles(home, clause, entity, source, date, sequence, id);
}

/** The file's own feed, and those that it looks up. */
export function feedsSeenBy(specs: Specs, { entity, source }: Placed): Feed[] {
  return [{ entity: entity!, source }, ...parentFeeds(specs.entities.get(entity!)!, source, specs)];
}

/** A file that a repair has yet to load again, where no calendar would keep this one from going on without it. */
export function replayBefore(home: Home, specs: Specs, file: FileRecord): FileRecord | undefined {
  const clause =
    "WHERE replay IS NOT NULL AND entity = ? AND source IS ? AND date <= ? ORDER BY date, sequence LIMIT 1";
  const slotOf = ({ date, sequence }: FileRecord) => ({ date: date!, sequence });
  return feedsSeenBy(specs, file)
    .filter(({ entity }) => specs.entities.get(entity)!.calendar.days === "any" || specs.entities.get(entity)!.sequence)
    .flatMap(({ entity, source }) => selectFiles(home, clause, entity, source, file.date))
    .find((other) => other.entity !== file.entity || compareSlots(slotOf(other), slotOf(file)) < 0);
}

// The other files of a feed that bear on one file's fate.
import { selectFiles, type FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import { parentFeeds } from "../load/lookups.js";
import type { Specs } from "../spec/entity-spec.js";
import { compareText } from "../values/compare.js";
import type { Feed } from "../values/feed.js";

/** A file that was in hand at this many crashes in a row is set aside, until an admin retries it. */
export const MOST_CRASHES = 3;

/** A file that nobody is coming back for, because only `load` has run since, holds nothing up. */
const SETTLING_GRACE_MS = 10_000;

/** A file that its inbox may not send is no part of the feed that it names. */
const OF_FEED = "entity = ? AND source IS ? AND (entities IS NULL OR instr(entities, json_quote(entity)))";

type Placed = Pick<FileRecord, "entity" | "source" | "date">;

/** The held files that are known to wait for something. Any other has only just been taken, by another command. */
export function judgedAndHeld(home: Home): FileRecord[] {
  return selectFiles(home, "WHERE status = 'held' AND (sound IS NOT NULL OR reason IS NOT NULL) ORDER BY id");
}

/** The earliest-dated file that may yet load before this one. A feed's first file waits for it. */
export function earlierFile(
  home: Home,
  { entity, source, date, replay = null }: Placed & { replay?: number | null },
): { name: string; date: string } | undefined {
  // A file that was its feed's first once does not wait for one that came too late to be.
  const among = replay === null ? "" : "AND replay IS NOT NULL";
  const earliest = (status: string) =>
    selectFiles(
      home,
      `WHERE status = ? AND ${OF_FEED} ${among} AND date < ? ORDER BY date LIMIT 1`,
      status,
      entity,
      source,
      date,
    );
  const [file] = ["arriving", "held", "quarantined"].flatMap(earliest).sort((a, b) => compareText(a.date!, b.date!));
  return file && { name: file.name, date: file.date! };
}

/** Whether the last file that the feed loaded before this date had a final line break. */
export function lastEndedInLineBreak(home: Home, { entity, source, date }: Placed): boolean | undefined {
  const clause = "WHERE status = 'loaded' AND entity = ? AND source IS ? AND date < ? ORDER BY date DESC LIMIT 1";
  return selectFiles(home, clause, entity, source, date)[0]?.sound?.endsInLineBreak;
}

/** A file that should go before this one, and is only waiting out the few seconds of `settle`. */
export function settlingBefore(home: Home, { id, entity, source, date }: FileRecord): FileRecord | undefined {
  return firstSettling(home, `${OF_FEED} AND (date, id) < (?, ?)`, entity, source, date, id);
}

export function firstSettling(home: Home, test = "true", ...parameters: unknown[]): FileRecord | undefined {
  const clause = `WHERE status = 'arriving' AND ${test}
    AND sighting ->> 'state' IN ('complete', 'whole') AND sighting ->> 'readyAt' > ? LIMIT 1`;
  return selectFiles(home, clause, ...parameters, Date.now() - SETTLING_GRACE_MS)[0];
}

/** Another file for the same feed and date that is waiting to load. */
export function resendOf(home: Home, { id, entity, source, date }: FileRecord): FileRecord | undefined {
  return selectFiles(home, `WHERE status = 'held' AND ${OF_FEED} AND date = ? AND id > ?`, entity, source, date, id)[0];
}

/** The files that wait for an admin, and need not now that this one has loaded for their feed and date. */
export function supersededBy(home: Home, { entity, source, date }: Placed): FileRecord[] {
  const clause = `WHERE status IN ('quarantined', 'held') AND ${OF_FEED} AND date = ?
    AND (status = 'quarantined' OR crashes >= ${MOST_CRASHES})`;
  return selectFiles(home, clause, entity, source, date);
}

/** The file's own feed, and those that it looks up. */
export function feedsSeenBy(specs: Specs, { entity, source }: Placed): Feed[] {
  return [{ entity: entity!, source }, ...parentFeeds(specs.entities.get(entity!)!, source, specs)];
}

/** A file that a repair has yet to load again, where no calendar would keep this one from going on without it. */
export function replayBefore(home: Home, specs: Specs, file: FileRecord): FileRecord | undefined {
  const clause = "WHERE replay IS NOT NULL AND entity = ? AND source IS ? AND date <= ? ORDER BY date LIMIT 1";
  return feedsSeenBy(specs, file)
    .filter(({ entity }) => specs.entities.get(entity)!.calendar.days === "any")
    .flatMap(({ entity, source }) => selectFiles(home, clause, entity, source, file.date))
    .find(({ entity, date }) => entity !== file.entity || date !== file.date);
}

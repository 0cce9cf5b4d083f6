// The quarantined files that only `replace` can load, because their feeds have gone past their dates.
import type { Home } from "../home/home.js";
import type { Feed } from "../values/feed.js";
import { BEFORE_START } from "../values/problem.js";
import { selectFiles, type FileRecord } from "./files.js";

const hasProblem = (test: string) =>
  `EXISTS (SELECT 1 FROM file_findings, json_each(findings, '$.problems') WHERE fileId = files.id AND ${test})`;

const LATER_HAS_LOADED = `EXISTS (SELECT 1 FROM files AS later WHERE later.status = 'loaded'
  AND later.entity = files.entity AND later.source IS files.source AND later.date > files.date)`;

// A file from before its spec's start may have been refused for that, before its feed had loaded anything.
const IS_PASSED = `(${hasProblem("value ->> 'code' = 'date-passed'")}
  OR (${hasProblem(`value ->> 'cause' = '${BEFORE_START}'`)} AND ${LATER_HAS_LOADED}))`;

const OF_FEED = "status = 'quarantined' AND entity = coalesce(?, entity) AND source IS coalesce(?, source)";

/** Newest first. An entity alone stands for all of its sources. */
export function passedFiles(home: Home, feed: Feed | null, most = -1): FileRecord[] {
  const clause = `WHERE ${OF_FEED} AND ${IS_PASSED} ORDER BY id DESC LIMIT ?`;
  return selectFiles(home, clause, feed?.entity ?? null, feed?.source ?? null, most);
}

export function isPassed(home: Home, { id }: FileRecord): boolean {
  return selectFiles(home, `WHERE id = ? AND status = 'quarantined' AND ${IS_PASSED}`, id).length > 0;
}

/** Those that were refused before their dates were looked at, though later ones have loaded. In order of date. */
export function faultyPastFiles(home: Home, feed: Feed | null): FileRecord[] {
  const clause = `WHERE ${OF_FEED} AND NOT ${IS_PASSED} AND ${LATER_HAS_LOADED} ORDER BY date, sequence`;
  return selectFiles(home, clause, feed?.entity ?? null, feed?.source ?? null);
}

export function isBeforeFirstLoad(home: Home, { entity, source, date }: FileRecord): boolean {
  const clause = "WHERE status = 'loaded' AND entity = ? AND source IS ? AND date <= ? LIMIT 1";
  return selectFiles(home, clause, entity, source, date).length === 0;
}

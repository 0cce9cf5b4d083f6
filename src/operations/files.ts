import { FILE_STATUSES, isPending, selectFiles, type FileRecord, type FileStatus } from "../control/files.js";
import { deliveryById } from "../control/joined-files.js";
import type { Home } from "../home/home.js";
import { reportOf } from "../intake/report/report.js";
import { readSpecs } from "../spec/read-specs.js";
import { UsageError } from "../values/errors.js";
import { parseFeed } from "../values/feed.js";
import { fileView, type FileView } from "./file-view.js";
import { byDelivery, laterIdsIn, waitingSets, withItsSet } from "./waiting-sets.js";

export interface FileFilter {
  status?: string;
  /** An entity alone stands for all of its sources. */
  feed?: string;
  /** Only this many, the newest. */
  last?: number;
}

const PAGE = 200;

/** Oldest first, a page at a time. */
export function* listFiles(home: Home, { status, feed, last }: FileFilter = {}): Generator<FileView[]> {
  if (status !== undefined && !FILE_STATUSES.some((known) => known === status)) {
    throw new UsageError(`"${status}" is not a status. There are ${FILE_STATUSES.join(", ")}.`);
  }
  const { entity, source } = feed === undefined ? { entity: null, source: null } : parseFeed(feed);
  const wanted = Object.entries({ status, entity, source }).filter(([, value]) => value);
  // The plus keeps SQLite walking by id. With an index, each page would sort every match again.
  const where = ["1", ...wanted.map(([column]) => `+${column} = ?`)].join(" AND ");
  const values = wanted.map(([, value]) => value);

  const [skipped] =
    last === undefined ? [] : selectFiles(home, `WHERE ${where} ORDER BY id DESC LIMIT 1 OFFSET ?`, ...values, last);
  for (let after = skipped?.id ?? 0; ;) {
    const page = selectFiles(home, `WHERE ${where} AND id > ? ORDER BY id LIMIT ${PAGE}`, ...values, after);
    if (page.length === 0) return;
    yield page.map((record) => fileView(home, record));
    after = page.at(-1)!.id;
  }
}

/** The newest deliveries of each status, oldest first. */
export function lastWaiting(home: Home, statuses: FileStatus[], count: number): FileView[] {
  const sets = waitingSets(home, readSpecs(home.dir, home.settings));
  const others = JSON.stringify(laterIdsIn(sets));
  const clause = "WHERE status = ? AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?";
  const records = statuses.flatMap((status) => selectFiles(home, clause, status, others, count).reverse());
  return byDelivery(sets, records).map((record) => fileView(home, record));
}

/** The file with an id that an admin typed. */
export function knownFile(home: Home, id: string | number): FileRecord {
  const record = /^\d{1,15}$/.test(String(id)) ? deliveryById(home, Number(id)) : undefined;
  if (record) return record;
  throw new UsageError(`There is no file with the id "${id}". "gateway files" lists them.`);
}

export function showFile(home: Home, id: string | number): { view: FileView; report: string } {
  const known = knownFile(home, id);
  const isWaiting = isPending(known.status);
  const record = isWaiting ? withItsSet(waitingSets(home, readSpecs(home.dir, home.settings)), known) : known;
  return { view: fileView(home, record), report: reportOf(home, record) };
}

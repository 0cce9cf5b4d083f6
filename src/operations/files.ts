import { FILE_STATUSES, fileById, selectFiles, type FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import { reportOf } from "../intake/report/report.js";
import { UsageError } from "../values/errors.js";
import { parseFeed } from "../values/feed.js";
import { fileView, type FileView } from "./file-view.js";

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

/** The file with an id that an admin typed. */
export function knownFile(home: Home, id: string | number): FileRecord {
  const record = /^\d{1,15}$/.test(String(id)) ? fileById(home, Number(id)) : undefined;
  if (record) return record;
  throw new UsageError(`There is no file with the id "${id}". "gateway files" lists them.`);
}

export function showFile(home: Home, id: string | number): { view: FileView; report: string } {
  const record = knownFile(home, id);
  return { view: fileView(home, record), report: reportOf(home, record) };
}

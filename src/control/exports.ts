// The record of every extract that the home has sent on.
import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { statement } from "./control.js";

export interface ExportRecord extends Feed {
  /** The first date that it covers. Before `date` only for changes. */
  from: IsoDate;
  date: IsoDate;
  /** The number in its manifest, where the feed has several files a date. */
  sequence: number | null;
  changes: boolean;
  /** The target's id of the last load in it. */
  loadId: number;
  count: number;
  /** Null where it went to a stream. */
  file: string | null;
  /** Whom it was for. Each receiver's changes follow on from its last. */
  receiver: string;
  at: string;
}

const COLUMNS = `entity, source, "from", date, sequence, changes, loadId, count, file, receiver, at`;

export function recordExport(home: Home, record: ExportRecord): void {
  const values = COLUMNS.replaceAll('"', "").replace(/\w+/g, ":$&");
  statement(home, `INSERT INTO exports (${COLUMNS}) VALUES (${values})`).run({
    ...record,
    changes: Number(record.changes),
  });
}

/** For a load that a repair has made again, just as it was. An export for a later date spoke for more than that load. */
export function renumberExports(
  home: Home,
  load: Pick<ExportRecord, keyof Feed | "date" | "loadId"> & { newId: number },
) {
  const sql = `UPDATE exports SET loadId = :newId
    WHERE entity = :entity AND source IS :source AND date = :date AND loadId = :loadId`;
  statement(home, sql).run(load);
}

function selectExports(home: Home, { entity, source }: Feed, clause: string, ...parameters: unknown[]): ExportRecord[] {
  return statement<ExportRecord>(home, `SELECT ${COLUMNS} FROM exports WHERE entity = ? AND source IS ? AND ${clause}`)
    .all(entity, source, ...parameters)
    .map((row) => ({ ...row, changes: Boolean(row.changes) }));
}

/** The exports, oldest first, that rewinding a feed to a date makes stale. With null, the feed is emptied. */
export function staleExports(home: Home, feed: Feed, rewoundTo: IsoDate | null): ExportRecord[] {
  return selectExports(home, feed, "date > ? ORDER BY id", rewoundTo ?? "");
}

/** The changes that a receiver has been sent for dates before this one, or for this one up to an earlier load. Newest first. */
export function changesSent(home: Home, feed: Feed, receiver: string, before: IsoDate, loadId: number): ExportRecord[] {
  return selectExports(
    home,
    feed,
    "changes AND receiver = ? AND (date, loadId) < (?, ?) ORDER BY date DESC, loadId DESC, id DESC",
    receiver,
    before,
    loadId,
  );
}

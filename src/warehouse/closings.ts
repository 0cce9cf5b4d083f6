// Versions are dated by day. Where a date has several loads, this tells how the feed stood between two of them.
import sql, { join } from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import type { VersionId } from "../values/fingerprint.js";
import { dateValue } from "./layout.js";
import type { Load } from "./loads.js";
import { CLOSINGS, LOADS, ofFeed } from "./own-tables.js";
import { insertRows } from "./statements.js";

/** For a load that is not the first of its date. */
export async function recordClosings(db: Database, loadId: number, batches: Iterable<VersionId[]>): Promise<void> {
  for (const versions of batches) {
    const rows = versions.map(([id, line]) => ({ load_id: loadId, version_load_id: id, version_line: line }));
    await insertRows(db, CLOSINGS, rows);
  }
}

/** Takes a version's `_load_id` and `_line`. */
export type VersionTest = (loadId: Cell, line: Cell) => boolean;

const rowIdOf = (loadId: Cell, line: Cell) => (BigInt(loadId!) << 32n) + BigInt(line!);

/** Whether a later load of this one's date ended a version. It takes eight bytes for each that was. */
export async function endedLaterThatDay(db: Database, load: Load): Promise<VersionTest> {
  const later = sql`select id from ${db.dialect.table(LOADS.table)}
    where ${ofFeed(load)} and status = 'loaded' and "date" = ${dateValue(db.dialect, load.date)} and id > ${load.id}`;
  const from = sql`${db.dialect.table(CLOSINGS.table)} where load_id in (${later})`;
  const [counted] = await db.query<{ n: string }>(sql`select count(*) as n from ${from}`);
  const ended = new BigInt64Array(Number(counted!.n));
  let count = 0;
  for await (const { rows } of db.stream(sql`select version_load_id, version_line from ${from}`))
    for (const [loadId, line] of rows) ended[count++] = rowIdOf(loadId!, line!);
  ended.sort();
  return (loadId, line) => {
    const wanted = rowIdOf(loadId, line);
    let [low, high] = [0, ended.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (ended[middle]! < wanted) low = middle + 1;
      else high = middle;
    }
    return ended[low] === wanted;
  };
}

/** Which load ended each of a few versions, by `_load_id` and `_line` with a space between, among these loads. */
export async function closersOf(db: Database, loads: Load[], versions: VersionId[]): Promise<Map<string, number>> {
  const closers = new Map<string, number>();
  for (let at = 0; at < versions.length; at += 200) {
    const wanted = versions
      .slice(at, at + 200)
      .map(([id, line]) => sql`version_load_id = ${id} and version_line = ${line}`);
    const rows = await db.query<Record<"load_id" | "version_load_id" | "version_line", string>>(
      sql`select * from ${db.dialect.table(CLOSINGS.table)}
          where load_id between ${loads[0]!.id} and ${loads.at(-1)!.id} and (${join(wanted, " or ")})`,
    );
    for (const row of rows) closers.set(`${row.version_load_id} ${row.version_line}`, Number(row.load_id));
  }
  return closers;
}

// How far the numbers of a feed with several files a date have come, and those that will not come.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { Feed } from "../values/feed.js";
import { START_OF_DATE, type NumberRange } from "../values/slot.js";
import { dateValue } from "./layout.js";
import { inForce, lastLoad, latest, type Load } from "./loads.js";
import { ofFeed, SKIPPED_NUMBERS } from "./own-tables.js";
import { insertRows } from "./statements.js";

export interface Numbering {
  last: Load | null;
  /** The last number that the sender gave. A full file may have come since, without one. */
  lastNumber: number | null;
  skipped: NumberRange[];
}

export interface SkippedNumbers extends Feed, NumberRange {
  reason: string | null;
  who: string;
  /** In UTC. */
  at: string;
}

export async function readNumbering(db: Database, feed: Feed): Promise<Numbering> {
  const last = await lastLoad(db, feed);
  const numbered =
    last?.sequence === START_OF_DATE ? await latest(db, sql`${inForce(feed)} and "sequence" > ${START_OF_DATE}`) : null;
  return { last, lastNumber: (numbered ?? last)?.sequence ?? null, skipped: await skippedNumbers(db, feed) };
}

async function skippedNumbers(db: Database, feed: Feed): Promise<NumberRange[]> {
  const rows = await db.query<Record<"date" | "first_number" | "last_number", string>>(
    sql`select "date", first_number, last_number from ${db.dialect.table(SKIPPED_NUMBERS.table)}
        where ${ofFeed(feed)} order by first_number`,
  );
  return rows.map((row) => ({ date: row.date, first: Number(row.first_number), last: Number(row.last_number) }));
}

/** In the caller's transaction. Returns false, and adds nothing, if the target has the skip already. */
export async function addSkippedNumbers(db: Database, skip: SkippedNumbers): Promise<boolean> {
  const { first, last, at, ...rest } = skip;
  const known = await skippedNumbers(db, skip);
  if (known.some((each) => each.date === skip.date && each.first <= first && last <= each.last)) return false;
  await insertRows(db, SKIPPED_NUMBERS, [{ ...rest, first_number: first, last_number: last, decided_at: at }]);
  return true;
}

/** In the caller's transaction. */
export async function removeSkippedNumbers(db: Database, feed: Feed, { date, first, last }: NumberRange) {
  await db.execute(sql`delete from ${db.dialect.table(SKIPPED_NUMBERS.table)} where ${ofFeed(feed)}
    and "date" = ${dateValue(db.dialect, date)} and first_number = ${first} and last_number = ${last}`);
}

import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { IsoDate } from "../values/column-type.js";
import { rangeWithout, type DateRange } from "../values/date-range.js";
import { feedName, type Feed } from "../values/feed.js";
import { ofFeed, SKIPS } from "./own-tables.js";
import { readPositions } from "./positions.js";
import { insertRows } from "./statements.js";

/** Dates that an admin has said will not come, both ends included. */
export interface Skip extends Feed {
  from: IsoDate;
  to: IsoDate;
  reason: string | null;
  who: string;
  /** In UTC. */
  at: string;
}

/** In the caller's transaction. A skip that the target has already is left out. */
export async function addSkips(db: Database, skips: Skip[]): Promise<void> {
  if (skips.length === 0) return;
  const known = new Map((await readPositions(db)).map((position) => [feedName(position), position.skips]));
  const isKnown = (skip: Skip) => known.get(feedName(skip))?.some(({ from, to }) => from <= skip.from && skip.to <= to);
  await insertSkips(
    db,
    skips.filter((skip) => !isKnown(skip)),
  );
}

/** In the caller's transaction. A skip that reaches beyond these dates keeps the rest. */
export async function removeSkips(db: Database, feed: Feed, range: DateRange): Promise<void> {
  const overlapping = sql`${db.dialect.table(SKIPS.table)}
    where ${ofFeed(feed)} and date_from <= ${range.to} and date_to >= ${range.from}`;
  const cut = await db.query<Record<keyof Skip, string>>(
    sql`select entity, source, date_from as "from", date_to as "to", reason, who, decided_at as "at" from ${overlapping}`,
  );
  await db.execute(sql`delete from ${overlapping}`);
  await insertSkips(
    db,
    cut.flatMap((skip) => rangeWithout(skip, range)),
  );
}

function insertSkips(db: Database, skips: Skip[]): Promise<void> {
  const rows = skips.map(({ from, to, at, ...rest }) => ({ ...rest, date_from: from, date_to: to, decided_at: at }));
  return insertRows(db, SKIPS, rows);
}

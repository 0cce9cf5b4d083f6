import type { Database } from "../db/database.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Feed } from "../values/feed.js";
import { SKIPS } from "./own-tables.js";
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
  const rows = skips
    .filter((skip) => !isKnown(skip))
    .map(({ from, to, at, ...rest }) => ({ ...rest, date_from: from, date_to: to, decided_at: at }));
  await insertRows(db, SKIPS, rows);
}

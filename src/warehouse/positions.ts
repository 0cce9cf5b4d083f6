import sql from "sql-template-tag";
import type { Position } from "../calendar/position.js";
import type { Database } from "../db/database.js";
import { feedName, type Feed } from "../values/feed.js";
import { LOADS, ofFeed, SKIPS } from "./own-tables.js";

/** Where each feed stands that has had a load or a skip: all of them, an entity's, or just one. */
export async function readPositions(db: Database, of?: Feed | { entity: string }): Promise<(Feed & Position)[]> {
  const where = !of ? sql`1 = 1` : "source" in of ? ofFeed(of) : sql`entity = ${of.entity}`;
  const loads = sql`${db.dialect.table(LOADS.table)} where ${where} and status = 'loaded'`;
  // Every load asks for its own feed, and must not go through all of that feed's loads.
  const lasts = await db.query<Feed & { last_date: string }>(
    of && "source" in of
      ? sql`select entity, source, "date" as last_date from ${loads} order by "date" desc ${db.dialect.limit(1)}`
      : sql`select entity, source, max("date") as last_date from ${loads} group by entity, source`,
  );
  const skips = await db.query<Feed & { date_from: string; date_to: string }>(
    sql`select entity, source, date_from, date_to from ${db.dialect.table(SKIPS.table)} where ${where} order by date_from`,
  );
  const positions = new Map<string, Feed & Position>();
  for (const { entity, source, last_date: last } of lasts)
    positions.set(feedName({ entity, source }), { entity, source, last, skips: [] });
  for (const { entity, source, date_from: from, date_to: to } of skips) {
    const name = feedName({ entity, source });
    if (!positions.has(name)) positions.set(name, { entity, source, last: null, skips: [] });
    positions.get(name)!.skips.push({ from, to });
  }
  return [...positions.values()];
}

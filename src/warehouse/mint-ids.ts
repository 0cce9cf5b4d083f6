import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { feedName, type Feed } from "../values/feed.js";
import { IDS, LAST_IDS } from "./own-tables.js";
import { insertRows } from "./statements.js";

/** The id of each key, given as its digest in hex: the one that it has ever had, or else the entity's next. */
export async function mintIds(db: Database, feed: Feed, digests: string[]): Promise<number[]> {
  const { dialect } = db;
  const name = feedName(feed);
  const wanted = dialect.rows(
    [IDS.columns[1]!],
    digests.map((digest) => [digest]),
  );
  const known = await db.query<{ key_digest: string; id: string }>(
    sql`select t.key_digest, t.id from ${wanted} as k cross join ${dialect.table(IDS.table)} as t
        where t.feed = ${name} and t.key_digest = k.key_digest`,
  );
  const ids = new Map(known.map((row) => [row.key_digest, Number(row.id)]));
  const unknown = digests.filter((digest) => !ids.has(digest));
  if (unknown.length > 0) {
    await db.lock(`ids ${feed.entity}`, "exclusive");
    const counter = sql`${dialect.table(LAST_IDS.table)} where entity = ${feed.entity}`;
    let last = Number((await db.query<{ id: string }>(sql`select id from ${counter}`))[0]?.id ?? 0);
    for (const digest of unknown) ids.set(digest, ++last);
    await insertRows(
      db,
      IDS,
      unknown.map((digest) => ({ feed: name, key_digest: digest, id: ids.get(digest)! })),
    );
    await db.execute(sql`delete from ${counter}`);
    await insertRows(db, LAST_IDS, [{ entity: feed.entity, id: last }]);
  }
  return digests.map((digest) => ids.get(digest)!);
}

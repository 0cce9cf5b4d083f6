import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { feedName, type Feed } from "../values/feed.js";
import { IDS, LAST_IDS } from "./own-tables.js";
import { insertRows } from "./statements.js";

async function knownIds(db: Database, feed: string, digests: string[]): Promise<[string, number][]> {
  const { dialect } = db;
  const wanted = dialect.rows(
    [IDS.columns[1]!],
    digests.map((digest) => [digest]),
  );
  const known = await db.query<{ key_digest: string; id: string }>(
    sql`select t.key_digest, t.id from ${wanted} as k cross join ${dialect.table(IDS.table)} as t
        where t.feed = ${feed} and t.key_digest = k.key_digest`,
  );
  return known.map((row) => [row.key_digest, Number(row.id)]);
}

export async function lastMintedId(db: Database, entity: string): Promise<number> {
  const select = sql`select id from ${db.dialect.table(LAST_IDS.table)} where entity = ${entity}`;
  return Number((await db.query<{ id: string }>(select))[0]?.id ?? 0);
}

export async function setLastMintedId(db: Database, entity: string, id: number): Promise<void> {
  await db.execute(sql`delete from ${db.dialect.table(LAST_IDS.table)} where entity = ${entity}`);
  await insertRows(db, LAST_IDS, [{ entity, id }]);
}

/** The id of each key, given as its digest in hex: the one that it has ever had, here or `earlier`, or else the next. */
export async function mintIds(db: Database, feed: Feed, digests: string[], earlier?: Database): Promise<number[]> {
  const name = feedName(feed);
  const ids = new Map([
    ...(earlier ? await knownIds(earlier, name, digests) : []),
    ...(await knownIds(db, name, digests)),
  ]);
  const unknown = digests.filter((digest) => !ids.has(digest));
  if (unknown.length > 0) {
    await db.lock(`ids ${feed.entity}`, "exclusive");
    let last = await lastMintedId(db, feed.entity);
    for (const digest of unknown) ids.set(digest, ++last);
    await insertRows(
      db,
      IDS,
      unknown.map((digest) => ({ feed: name, key_digest: digest, id: ids.get(digest)! })),
    );
    await setLastMintedId(db, feed.entity, last);
  }
  return digests.map((digest) => ids.get(digest)!);
}

// An import table is written beside a load and committed just after it. `gateway_imports` says which load's rows
// it holds, so one that a crash has left behind is noticed, and written again from the file.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { feedName, type Feed } from "../values/feed.js";
import type { RowBlock } from "../values/packed-rows.js";
import { MANY_ROWS } from "./apply.js";
import { importDefinition, ofSource } from "./layout.js";
import { IMPORTS, ofFeed } from "./own-tables.js";
import { applyShape, lockShape } from "./shape.js";
import { expectRows, insertRows } from "./statements.js";

export interface Imported {
  loadId: number;
  count: number;
}

export async function readImported(db: Database, feed: Feed): Promise<Imported | null> {
  const [row] = await db.query<{ load_id: string; imported: string }>(
    sql`select load_id, imported from ${db.dialect.table(IMPORTS.table)} where ${ofFeed(feed)}`,
  );
  return row ? { loadId: Number(row.load_id), count: Number(row.imported) } : null;
}

/** Begins the transaction that replaces a feed's import rows. Once this returns, no later load can overtake it. */
export async function beginImport(db: Database, spec: EntitySpec, feed: Feed) {
  await db.begin();
  const plan = await lockShape(db, "imp", spec);
  await db.lock(`imp feed ${feedName(feed)}`, "exclusive");

  /** With null, the feed is left with no rows. */
  return async function replaceRows(
    rows: (Imported & { spec: EntitySpec; blocks: Iterable<RowBlock> }) | null,
  ): Promise<void> {
    const { dialect } = db;
    const { table, columns } = importDefinition(dialect, rows?.spec ?? spec);
    const shape = await applyShape(db, plan);
    const before = await readImported(db, feed);
    const truncates = !spec.sources && shape.madeBy === "gateway" && (before?.count ?? 0) >= MANY_ROWS;
    const ofThisFeed = spec.sources ? sql` where ${ofSource(feed.source)}` : sql``;
    await db.execute(truncates ? dialect.truncate(table) : sql`delete from ${dialect.table(table)}${ofThisFeed}`);
    if (rows && rows.count > 0) {
      const { loadId, count } = rows;
      const added = await db.bulkInsert({ table, columns, loadId, count, blocks: inTurn(rows.blocks) });
      expectRows(added, count, table, "added");
    }
    // Both after the rows: a page changed before and after them would make SQLite go over its whole log again.
    await db.execute(sql`delete from ${dialect.table(IMPORTS.table)} where ${ofFeed(feed)}`);
    if (!rows) return;
    await insertRows(db, IMPORTS, [
      { entity: feed.entity, source: feed.source, load_id: rows.loadId, imported: rows.count },
    ]);
  };
}

async function* inTurn(blocks: Iterable<RowBlock>): AsyncGenerator<RowBlock> {
  yield* blocks;
}

// An import table may be committed just after its load. `gateway_imports` says which load's rows it holds, so one that
// a crash has left behind is noticed, and written again from the file.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { feedName, type Feed } from "../values/feed.js";
import type { RowBlock } from "../values/packed-rows.js";
import { MANY_ROWS } from "./apply.js";
import { importDefinition, ofSource } from "./layout.js";
import { IMPORTS, ofFeed } from "./own-tables.js";
import { applyShape, lockShape, mayRemake, type Shape } from "./shape.js";
import { expectRows, insertRows } from "./statements.js";

export interface Imported {
  loadId: number;
  count: number;
}

export interface ImportBlocks {
  /** The spec that the rows were judged under. */
  spec: EntitySpec;
  loadId: number;
  count?: number;
  blocks: Iterable<RowBlock> | AsyncIterable<RowBlock>;
}

export async function readImported(db: Database, feed: Feed): Promise<Imported | null> {
  const [row] = await db.query<{ load_id: string; imported: string }>(
    sql`select load_id, imported from ${db.dialect.table(IMPORTS.table)} where ${ofFeed(feed)}`,
  );
  return row ? { loadId: Number(row.load_id), count: Number(row.imported) } : null;
}

/** Begins the transaction that replaces a feed's import rows. Once this returns, no later load can overtake it. */
export async function beginImport(db: Database, spec: EntitySpec, feed: Feed) {
  const { dialect } = db;
  await db.begin();
  const plan = await lockShape(db, "imp", spec);
  await db.lock(`imp feed ${feedName(feed)}`, "exclusive");
  const before = await readImported(db, feed);
  let shaped: Promise<Shape> | undefined;
  const reshape = () => (shaped ??= applyShape(db, plan));

  /** Whether the table is worth truncating, and has been taken for that. Its readers are never waited for. */
  async function take(shape: Shape | null, count = 0): Promise<boolean> {
    const { table } = importDefinition(dialect, spec);
    if (spec.sources || Math.max(count, before?.count ?? 0) < MANY_ROWS) return false;
    return (await mayRemake(db, shape, table)) && ((await db.takeIfFree?.(table)) ?? true);
  }

  /** Leaves the feed with just these rows, and returns how many. It may be called again. */
  async function putRows(rows: ImportBlocks | null): Promise<number> {
    const { table, columns } = importDefinition(dialect, rows?.spec ?? spec);
    const truncated = await take(await reshape(), rows?.count);
    const ofThisFeed = spec.sources ? sql` where ${ofSource(feed.source)}` : sql``;
    await db.execute(truncated ? dialect.truncate(table) : sql`delete from ${dialect.table(table)}${ofThisFeed}`);
    if (!rows || rows.count === 0) return 0;
    const { loadId, count } = rows;
    const added = await db.bulkInsert({ table, columns, loadId, count, truncated, blocks: inTurn(rows.blocks) });
    if (count !== undefined) expectRows(db, added, count, table, "added");
    return added;
  }

  /** After the rows: a page changed before and after them would make SQLite go over its whole log again. */
  async function record(rows: Imported | null): Promise<void> {
    await db.execute(sql`delete from ${dialect.table(IMPORTS.table)} where ${ofFeed(feed)}`);
    if (!rows) return;
    await insertRows(db, IMPORTS, [
      { entity: feed.entity, source: feed.source, load_id: rows.loadId, imported: rows.count },
    ]);
  }

  return { putRows, record, reshape, take: async (count: number) => !plan.pending && take(plan.shape, count) };
}

async function* inTurn(blocks: ImportBlocks["blocks"]): AsyncGenerator<RowBlock> {
  yield* blocks;
}

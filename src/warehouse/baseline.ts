// A feed's baseline: the fingerprints of its current rows.
//
// Reading them back a row at a time would double a daily load, so a large feed also keeps them packed, as a
// log of the versions that each load opened and closed. The pack commits with the rows. It is only a copy: one that
// does not end at the feed's last load is ignored, and written again from the rows themselves. The digests of records
// are kept nowhere else, so they go whenever the pack does.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import sql, { join } from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import type { BaselinePage, BaselineUpdate, VersionId } from "../values/fingerprint.js";
import { bufferOf } from "../values/packed-rows.js";
import { thresholds } from "../values/thresholds.js";
import { copyRows } from "./copy-rows.js";
import { joinKeys, type Key } from "./keys.js";
import { exactKey, isCurrent, ofSource, versionsTable } from "./layout.js";
import type { Load } from "./loads.js";
import { ofFeed, PACK_PAGES, PACKS } from "./own-tables.js";
import { closedPage, openedPages, readPack, type PackPage } from "./pack-pages.js";
import { insertRows } from "./statements.js";
import { countCurrentRows } from "./stored-rows.js";

/** A page's number is its load's id times this, plus its place among that load's pages. */
const PAGES_A_LOAD = 2 ** 20;

/** What a load did to the baseline. */
export interface BaselineChange extends BaselineUpdate {
  load: Pick<Load, "id" | "counts" | "currentRows">;
  closed: Iterable<VersionId[]>;
}

interface BaselineOptions {
  /** The spec that the tables still follow while the file is judged. */
  shape?: EntitySpec;
  /** Whether the ledger's count of the current rows is taken without counting them. */
  trustsLedger?: boolean;
}

export async function openBaseline(
  db: Database,
  spec: EntitySpec,
  feed: Feed,
  previous: Load | null,
  { shape = spec, trustsLedger = false }: BaselineOptions = {},
) {
  const { dialect } = db;
  const [packs, pages] = [dialect.table(PACKS.table), dialect.table(PACK_PAGES.table)];
  const stored = await readPackRow(db, feed);
  const pack = stored?.loadId === previous?.id ? stored : undefined;
  const recordedRows = previous?.currentRows ?? 0;
  const countRows = async () => (previous && !trustsLedger ? countCurrentRows(db, shape, feed) : recordedRows);
  // Rows may have been deleted or added by hand. A snapshot's verdict rests on their number, so it always counts them.
  // Any other file does if it reads them all.
  let rows = spec.mode === "snapshot" ? await countRows() : recordedRows;

  async function read(keys: Key[] | null, take: { packed(page: BaselinePage): void; stored(rows: Cell[][]): void }) {
    if (!keys && spec.mode !== "snapshot") rows = await countRows();
    if (pack && !keys && rows === recordedRows) return readPack(db, feed, take.packed);
    const key = exactKey(dialect, shape).map(({ name }) => sql`t.${identifier(name)}`);
    const from = keys ? joinKeys(dialect, shape, keys) : sql`${dialect.table(versionsTable(shape))} as t where 1 = 1`;
    const select = sql`select ${join(key)}, t._hash, t._load_id, t._line from ${from}`;
    for await (const { rows } of db.stream(sql`${select} and ${ofSource(feed.source)} and ${isCurrent(shape)}`)) {
      take.stored(rows);
      // The file is being read meanwhile, and SQLite answers without ever yielding.
      if (!keys) await yieldToEventLoop();
    }
  }

  /** Adds the load to the pack, or starts a new one, or leaves the feed with none. */
  async function update({ load, before, opened, closed, isStale }: BaselineChange): Promise<void> {
    const { received, inserted, updated } = load.counts;
    const weight = Math.ceil(Math.max(inserted + updated, received / 8));
    const keptWeight = pack && rows === recordedRows ? pack.weight : Infinity;
    const isKept = !isStale && keptWeight + weight <= 2 * load.currentRows;
    if (stored) await db.execute(sql`delete from ${packs} where ${ofFeed(feed)}`);
    if (stored && !isKept) await db.execute(sql`delete from ${pages} where ${ofFeed(feed)}`);
    const isWorthIt = load.currentRows >= thresholds.manyRows && (!previous || before !== null);
    if (spec.key.length === 0 || !(isKept || isWorthIt)) return;

    const weightBefore = isKept ? keptWeight : rows;
    let pageNumber = (previous?.id ?? 0) * PAGES_A_LOAD;
    const write = ({ kind, words }: PackPage) => insertPage(db, feed, kind, pageNumber++, bufferOf(words));
    if (!isKept) for (const page of openedPages(before ?? [], null)) await write(page);
    pageNumber = load.id * PAGES_A_LOAD;
    for (const page of openedPages(opened, load.id)) await write(page);
    for (const versions of closed) await write(closedPage(versions));
    await insertRows(db, PACKS, [
      { entity: feed.entity, source: feed.source, load_id: load.id, weight: weightBefore + weight },
    ]);
  }

  return {
    get rows() {
      return rows;
    },
    read,
    update,
  };
}

/** Where a feed's pack ends, and its weight: what it costs to read, in rows. */
async function readPackRow(db: Database, feed: Feed) {
  const [row] = await db.query<Record<string, string>>(
    sql`select load_id, weight from ${db.dialect.table(PACKS.table)} where ${ofFeed(feed)}`,
  );
  return row && { loadId: Number(row.load_id), weight: Number(row.weight) };
}

/** Whether the feed has a pack that ends at this load. */
export async function hasPack(db: Database, load: Load): Promise<boolean> {
  return (await readPackRow(db, load))?.loadId === load.id;
}

/** Takes a feed's last loads off the end of its pack. One that began after `kept` is left with no pages, and is ignored. */
export async function rewindPack(db: Database, feed: Feed, undone: Load[], kept: Load): Promise<void> {
  const pages = sql`${db.dialect.table(PACK_PAGES.table)} where ${ofFeed(feed)}`;
  await db.execute(sql`delete from ${pages} and page_no >= ${undone[0]!.id * PAGES_A_LOAD}`);
  await db.execute(sql`update ${db.dialect.table(PACKS.table)} set load_id = ${kept.id}
    where ${ofFeed(feed)} and load_id = ${undone.at(-1)!.id} and exists (select 1 from ${pages})`);
}

/** Gives the feed the pack that it has in another database, if it has one there. */
export async function copyPack(from: Database, to: Database, feed: Feed): Promise<void> {
  const pages = sql`${from.dialect.table(PACK_PAGES.table)} where ${ofFeed(feed)}`;
  const listed = await from.query<{ kind: string; page_no: string }>(sql`select kind, page_no from ${pages}`);
  if (listed.length === 0) return;
  for (const { table } of [PACKS, PACK_PAGES])
    await to.execute(sql`delete from ${to.dialect.table(table)} where ${ofFeed(feed)}`);
  for (const { kind, page_no: number } of listed) {
    let bytes!: Buffer;
    await from.readBinaries(
      "page",
      sql`${pages} and page_no = ${Number(number)}`,
      (page) => (bytes = Buffer.from(page)),
    );
    await insertPage(to, feed, Number(kind), Number(number), bytes);
  }
  await copyRows(from, to, PACKS, ofFeed(feed));
}

async function insertPage(db: Database, { entity, source }: Feed, kind: number, number: number, bytes: Buffer) {
  await db.execute(sql`insert into ${db.dialect.table(PACK_PAGES.table)} (entity, source, kind, page_no, page)
    values (${entity}, ${source}, ${kind}, ${number}, ${bytes})`);
}

export type StoredBaseline = Awaited<ReturnType<typeof openBaseline>>;

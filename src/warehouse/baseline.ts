// A feed's baseline: the fingerprints of its current rows.
//
// Reading them back a row at a time would double a daily load, so a large feed also keeps them packed, as a
// log of the versions that each load opened and closed. The pack commits with the rows. It is only a copy: one that
// does not end at the feed's last load is ignored, and written again from the rows themselves.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import sql, { join } from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { LINE_WORD, LOAD_WORD, WORDS, type VersionId } from "../values/fingerprint.js";
import { bufferOf } from "../values/packed-rows.js";
import { thresholds } from "../values/thresholds.js";
import { copyRows } from "./copy-rows.js";
import { joinKeys, type Key } from "./keys.js";
import { exactKey, isCurrent, ofSource, versionsTable } from "./layout.js";
import type { Load } from "./loads.js";
import { ofFeed, PACK_PAGES, PACKS } from "./own-tables.js";
import { insertRows } from "./statements.js";
import { countCurrentRows } from "./stored-rows.js";

const PAGE_WORDS = 2 ** 18;
/** A page's number is its load's id times this, plus its place among that load's pages. */
const PAGES_A_LOAD = 2 ** 20;
const Page = { opened: 0, closed: 1 } as const;

/** What a load did to the baseline. */
export interface BaselineChange {
  load: Pick<Load, "id" | "counts" | "currentRows">;
  /** The whole baseline before it, if that was read. */
  before: Iterable<Int32Array> | null;
  opened: Iterable<Int32Array>;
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

  async function read(keys: Key[] | null, take: { packed(page: Int32Array): void; stored(rows: Cell[][]): void }) {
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
  async function update({ load, before, opened, closed }: BaselineChange): Promise<void> {
    const { received, inserted, updated } = load.counts;
    const weight = Math.ceil(Math.max(inserted + updated, received / 8));
    const keptWeight = pack && rows === recordedRows ? pack.weight : Infinity;
    const isKept = keptWeight + weight <= 2 * load.currentRows;
    if (stored) await db.execute(sql`delete from ${packs} where ${ofFeed(feed)}`);
    if (stored && !isKept) await db.execute(sql`delete from ${pages} where ${ofFeed(feed)}`);
    const isWorthIt = load.currentRows >= thresholds.manyRows && (!previous || before !== null);
    if (spec.key.length === 0 || !(isKept || isWorthIt)) return;

    const weightBefore = isKept ? keptWeight : rows;
    let pageNumber = (previous?.id ?? 0) * PAGES_A_LOAD;
    const write = (kind: number, words: Int32Array) => insertPage(db, feed, kind, pageNumber++, bufferOf(words));
    if (!isKept) for (const page of maskedPages(before ?? [], null)) await write(Page.opened, page);
    pageNumber = load.id * PAGES_A_LOAD;
    for (const page of maskedPages(opened, load.id)) await write(Page.opened, page);
    for (const versions of closed)
      await write(
        Page.closed,
        Int32Array.from({ length: 2 * versions.length }, (_, i) => versions[i >> 1]![i & 1]!),
      );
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

/** A load and a line are masked by the key, so that a page is all noise, and no engine spends time compressing it. */
function* maskedPages(runs: Iterable<Int32Array>, loadId: number | null): Generator<Int32Array> {
  const page = new Int32Array(PAGE_WORDS);
  let filled = 0;
  for (const run of runs) {
    for (let from = 0; from < run.length;) {
      const end = filled + Math.min(run.length - from, PAGE_WORDS - filled);
      page.set(run.subarray(from, (from += end - filled)), filled);
      for (; filled < end; filled += WORDS) {
        page[filled + LOAD_WORD] = (loadId ?? page[filled + LOAD_WORD]!) ^ page[filled]!;
        page[filled + LINE_WORD] = page[filled + LINE_WORD]! ^ page[filled + 1]!;
      }
      if (filled < PAGE_WORDS) continue;
      yield page;
      filled = 0;
    }
  }
  if (filled > 0) yield page.subarray(0, filled);
}

export async function readPack(db: Database, feed: Feed, take: (page: Int32Array) => void): Promise<void> {
  /** For each load, a bit for each of its lines whose version has been closed. */
  const closed = new Map<number, Uint8Array>();
  await readPages(db, feed, Page.closed, (versions) => markClosed(versions, closed));
  await readPages(db, feed, Page.opened, (page) => take(stillOpen(page, closed)));
}

async function readPages(db: Database, feed: Feed, kind: number, take: (page: Int32Array) => void): Promise<void> {
  const from = sql`${db.dialect.table(PACK_PAGES.table)} where ${ofFeed(feed)} and kind = ${kind}`;
  const page = new Int32Array(PAGE_WORDS);
  const failures: unknown[] = [];
  await db.readBinaries("page", from, (bytes) => {
    try {
      if (failures.length === 0) take(page.subarray(0, bytes.copy(bufferOf(page)) / 4));
    } catch (error) {
      failures.push(error);
    }
  });
  if (failures.length > 0) throw failures[0];
}

function markClosed(versions: Int32Array, closed: Map<number, Uint8Array>): void {
  // From the last, which has its load's highest line, so that the bits seldom have to grow.
  for (let at = versions.length - 2; at >= 0; at -= 2) {
    const line = versions[at + 1]!;
    let bits = closed.get(versions[at]!);
    if (!bits || line >> 3 >= bits.length) {
      const larger = new Uint8Array(1 + (line >> 3));
      larger.set(bits ?? []);
      closed.set(versions[at]!, (bits = larger));
    }
    bits[line >> 3] = bits[line >> 3]! | (1 << (line & 7));
  }
}

function stillOpen(page: Int32Array, closed: Map<number, Uint8Array>): Int32Array {
  let kept = 0;
  let lastLoad = 0;
  let bits: Uint8Array | undefined;
  for (let at = 0; at < page.length; at += WORDS) {
    const load = page[at + LOAD_WORD]! ^ page[at]!;
    const line = page[at + LINE_WORD]! ^ page[at + 1]!;
    if (load !== lastLoad) bits = closed.get((lastLoad = load));
    if (bits && line >> 3 < bits.length && bits[line >> 3]! & (1 << (line & 7))) continue;
    for (let word = 0; kept !== at && word < LOAD_WORD; word++) page[kept + word] = page[at + word]!;
    page[kept + LOAD_WORD] = load;
    page[kept + LINE_WORD] = line;
    kept += WORDS;
  }
  return page.subarray(0, kept);
}

// The pages of a packed baseline: versions that were opened, with or without their records' digests, or that were closed.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { Feed } from "../values/feed.js";
import {
  DIGEST_WORDS,
  LINE_WORD,
  LOAD_WORD,
  pageOf,
  WORDS,
  type BaselinePage,
  type VersionId,
} from "../values/fingerprint.js";
import { withFixedArrays } from "../values/fixed-arrays.js";
import { bufferOf } from "../values/packed-rows.js";
import { ofFeed, PACK_PAGES } from "./own-tables.js";

const PAGE_WORDS = 2 ** 18;
const Kind = { opened: 0, closed: 1, openedWithDigests: 2 } as const;

export interface PackPage {
  kind: number;
  words: Int32Array;
}

const pagesInHand = withFixedArrays(PAGE_WORDS, (room) => ({ read: new Int32Array(room) }));

/** Between loads. A backlog would else allocate a mebibyte for each, however few rows it opened. */
const sparePages: Int32Array[] = [];

export function closedPage(versions: VersionId[]): PackPage {
  return { kind: Kind.closed, words: Int32Array.from(versions.flat()) };
}

/** Either all the runs have digests, or none has. With a `loadId`, they are that load's versions. */
export function* openedPages(runs: Iterable<BaselinePage>, loadId: number | null): Generator<PackPage> {
  const words = sparePages.pop() ?? new Int32Array(PAGE_WORDS);
  let [rows, room, digestWords] = [0, 0, 0];

  function finished(): PackPage {
    mask(words.subarray(0, rows * WORDS), loadId);
    words.copyWithin(rows * WORDS, room * WORDS, room * WORDS + rows * digestWords);
    const kind = digestWords > 0 ? Kind.openedWithDigests : Kind.opened;
    return { kind, words: words.subarray(0, rows * (WORDS + digestWords)) };
  }

  for (const { fingerprints, digests } of runs) {
    digestWords = digests ? DIGEST_WORDS : 0;
    room = Math.floor(PAGE_WORDS / (WORDS + digestWords));
    for (let from = 0; from < fingerprints.length / WORDS;) {
      const to = Math.min(fingerprints.length / WORDS, from + room - rows);
      words.set(fingerprints.subarray(from * WORDS, to * WORDS), rows * WORDS);
      if (digests) words.set(digests.subarray(from * digestWords, to * digestWords), room * WORDS + rows * digestWords);
      rows += to - from;
      from = to;
      if (rows < room) continue;
      yield finished();
      rows = 0;
    }
  }
  if (rows > 0) yield finished();
  sparePages.push(words);
}

/** A load and a line are masked by the key, so that a page is all noise, and no engine spends time compressing it. */
function mask(fingerprints: Int32Array, loadId: number | null): void {
  for (let at = 0; at < fingerprints.length; at += WORDS) {
    fingerprints[at + LOAD_WORD] = (loadId ?? fingerprints[at + LOAD_WORD]!) ^ fingerprints[at]!;
    fingerprints[at + LINE_WORD] = fingerprints[at + LINE_WORD]! ^ fingerprints[at + 1]!;
  }
}

/** Gives `take` the feed's current versions. Each page is good until it returns. */
export async function readPack(db: Database, feed: Feed, take: (page: BaselinePage) => void): Promise<void> {
  /** For each load, a bit for each of its lines whose version has been closed. */
  const closed = new Map<number, Uint8Array>();
  await readPages(db, feed, Kind.closed, (versions) => markClosed(versions, closed));
  await readPages(db, feed, Kind.opened, (fingerprints) => take(stillOpen({ fingerprints, digests: null }, closed)));
  await readPages(db, feed, Kind.openedWithDigests, (words) => take(stillOpen(pageOf(words), closed)));
}

async function readPages(db: Database, feed: Feed, kind: number, take: (page: Int32Array) => void): Promise<void> {
  const from = sql`${db.dialect.table(PACK_PAGES.table)} where ${ofFeed(feed)} and kind = ${kind}`;
  const page = pagesInHand(PAGE_WORDS).read;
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

function stillOpen({ fingerprints, digests }: BaselinePage, closed: Map<number, Uint8Array>): BaselinePage {
  let kept = 0;
  /** The first of the open versions that have yet to move down to `kept`. */
  let first = 0;
  function keepUpTo(stop: number): void {
    if (first > kept) {
      fingerprints.copyWithin(kept * WORDS, first * WORDS, stop * WORDS);
      digests?.copyWithin(kept * DIGEST_WORDS, first * DIGEST_WORDS, stop * DIGEST_WORDS);
    }
    kept += stop - first;
    first = stop + 1;
  }

  let lastLoad = 0;
  let bits: Uint8Array | undefined;
  for (let at = 0; at < fingerprints.length; at += WORDS) {
    const load = (fingerprints[at + LOAD_WORD]! ^= fingerprints[at]!);
    const line = (fingerprints[at + LINE_WORD]! ^= fingerprints[at + 1]!);
    if (load !== lastLoad) bits = closed.get((lastLoad = load));
    if (bits && line >> 3 < bits.length && bits[line >> 3]! & (1 << (line & 7))) keepUpTo(at / WORDS);
  }
  keepUpTo(fingerprints.length / WORDS);
  return {
    fingerprints: fingerprints.subarray(0, kept * WORDS),
    digests: digests && digests.subarray(0, kept * DIGEST_WORDS),
  };
}

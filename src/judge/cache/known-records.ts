// The reading side of the cache: which of a file's records gave a current version before, and so need no judging.
import { wordsOf } from "../../values/arena.js";
import { DIGEST_WORDS, LOAD_WORD, WORDS, pageOf, type BaselinePage } from "../../values/fingerprint.js";
import { thresholds } from "../../values/thresholds.js";
import type { Partitions } from "../diff/partitions.js";
import { piecesOf, Spool } from "../spool.js";
import { DigestSet } from "./digest-set.js";
import { pickWords } from "../pick.js";

const FILTER_BITS_A_KEY = 64;
const MOST_FILTER_BITS = 2 ** 27;

export class KnownRecords {
  /** How many of the file's records are known. */
  count = 0;
  readonly #storedRows: number;
  readonly #pages: Spool;
  #digests: DigestSet | null = null;
  /** For each page, a bit for each version that no record stood for. */
  readonly #unclaimed: Uint8Array[] = [];

  constructor(storedRows: number, folder: string) {
    this.#storedRows = storedRows;
    const budget = thresholds.fingerprintSpoolBytes;
    // Pages that will end up on disk go there at once, and take no memory meanwhile.
    this.#pages = new Spool(folder, 4 * (WORDS + DIGEST_WORDS) * storedRows > budget ? 0 : budget);
  }

  /** Every page must come before the first record. */
  add(fingerprints: Int32Array, digests: Int32Array): void {
    (this.#digests ??= new DigestSet(this.#storedRows)).add(digests);
    this.#pages.append(fingerprints, digests);
  }

  /** The places of the records that must be judged, or null for all. A record that the file repeats is known once. */
  unknownAmong(digests: Int32Array): number[] | null {
    const unknown = this.#digests?.claim(digests) ?? null;
    if (unknown) this.count += digests.length / DIGEST_WORDS - unknown.length;
    return unknown;
  }

  /**
   * Adds to `stored` the versions that the diff must see: those that no known record stands for, and, with the sign of
   * their load turned, those whose key a judged row may have too. Returns false if a record was wrongly taken for known.
   */
  handOver(judged: Partitions, stored: Partitions): boolean {
    const set = this.#digests;
    if (!set) return true;
    this.#digests = null;
    const judgedKeys = keyFilter(judged);
    for (const { fingerprints, digests } of this.#storedPages()) {
      const unclaimed = set.release(digests!);
      const bits = new Uint8Array(1 + ((fingerprints.length / WORDS) >> 3));
      for (const row of unclaimed) bits[row >> 3]! |= 1 << (row & 7);
      this.#unclaimed.push(bits);
      stored.add(pickWords(fingerprints, WORDS, unclaimed));

      const alsoJudged = rowsIn(judgedKeys, fingerprints).filter((row) => !hasBit(bits, row));
      const marked = pickWords(fingerprints, WORDS, alsoJudged).slice();
      for (let at = LOAD_WORD; at < marked.length; at += WORDS) marked[at] = -marked[at]!;
      stored.add(marked);
    }
    return set.isProved;
  }

  /** After `handOver`: the versions that known records stand for. */
  *versions(): Generator<BaselinePage> {
    let page = 0;
    for (const { fingerprints, digests } of this.#storedPages()) {
      const bits = this.#unclaimed[page++]!;
      const rows: number[] = [];
      for (let row = 0; row < fingerprints.length / WORDS; row++) if (!hasBit(bits, row)) rows.push(row);
      yield { fingerprints: pickWords(fingerprints, WORDS, rows), digests: pickWords(digests!, DIGEST_WORDS, rows) };
    }
  }

  *#storedPages(): Generator<BaselinePage> {
    for (const piece of piecesOf(this.#pages.contents)) yield pageOf(wordsOf(piece));
  }

  close(): void {
    this.#pages.close();
  }
}

const hasBit = (bits: Uint8Array, bit: number) => (bits[bit >> 3]! & (1 << (bit & 7))) !== 0;

/** A bit for each key. Keys may share one, which only gives the diff a version that it has no use for. */
function keyFilter(rows: Partitions): Uint8Array {
  const wanted = 2 ** Math.ceil(Math.log2(FILTER_BITS_A_KEY * (rows.size + 1)));
  const filter = new Uint8Array(Math.min(wanted, MOST_FILTER_BITS) / 8);
  const mask = 8 * filter.length - 1;
  for (const page of rows.pages()) {
    for (let at = 0; at < page.length; at += WORDS) filter[(page[at]! & mask) >> 3]! |= 1 << (page[at]! & 7);
  }
  return filter;
}

function rowsIn(filter: Uint8Array, fingerprints: Int32Array): number[] {
  const mask = 8 * filter.length - 1;
  const rows: number[] = [];
  for (let at = 0; at < fingerprints.length; at += WORDS)
    if (hasBit(filter, fingerprints[at]! & mask)) rows.push(at / WORDS);
  return rows;
}

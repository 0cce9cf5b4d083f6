// The writing side of the cache: the digests of the records that were judged, for the versions that they stand for.
import { wordsOf } from "../../values/arena.js";
import {
  DIGEST_WORDS,
  Intent,
  INTENT_WORD,
  KEY_WORDS,
  LOAD_WORD,
  VALUES_WORD,
  WORDS,
  type BaselinePage,
} from "../../values/fingerprint.js";
import { thresholds } from "../../values/thresholds.js";
import { Partitions } from "../diff/partitions.js";
import type { JudgedBatch } from "../judge-batch.js";
import { spooledFingerprints, withFate, type JudgedRows } from "../judged-rows.js";
import { Fate } from "../diff/fates.js";
import { Spool, spoolReader } from "../spool.js";
import { pickWords } from "../pick.js";

export class JudgedDigests {
  readonly #folder: string;
  /** A piece for each piece of the judged rows' spool. */
  readonly #spool: Spool;

  constructor(folder: string) {
    this.#folder = folder;
    this.#spool = new Spool(folder, thresholds.rowSpoolBytes);
  }

  /** A record with a warning keeps no digest, so that it is judged and warned of each time. */
  add({ rows, problems }: JudgedBatch, digests: Int32Array): void {
    if (!rows) return;
    const flawed = new Set(problems.map(({ line }) => line));
    for (let row = 0; flawed.size > 0 && row < rows.lines.length; row++)
      if (flawed.has(rows.lines[row]!)) digests.fill(0, row * DIGEST_WORDS, (row + 1) * DIGEST_WORDS);
    this.#spool.append(digests);
  }

  *#withRows(rows: JudgedRows) {
    const read = spoolReader(this.#spool.contents);
    let piece = 0;
    for (const block of spooledFingerprints(rows.spooled)) yield { ...block, digests: wordsOf(read(piece++)) };
  }

  /** The versions that the file opens. */
  *opened(rows: JudgedRows): Generator<BaselinePage> {
    for (const { lines, fingerprints, digests } of this.#withRows(rows)) {
      const opened = withFate(lines, rows.fates, Fate.opened);
      yield { fingerprints: pickWords(fingerprints, WORDS, opened), digests: pickWords(digests, DIGEST_WORDS, opened) };
    }
  }

  /** The diff's stored versions, each with the digest of a judged record that gave its key and values, if one did. */
  *pairedWith(stored: Partitions, rows: JudgedRows): Generator<BaselinePage> {
    if (stored.size === 0) return;
    const records = new Partitions(stored.count, this.#folder);
    try {
      for (const { fingerprints, digests } of this.#withRows(rows)) records.add(entriesOf(fingerprints, digests));
      for (let partition = 0; partition < stored.count; partition++) {
        const pair = pairer(records, partition);
        for (const page of stored.pagesOf(partition)) yield pair(page);
      }
    } finally {
      records.close();
    }
  }

  close(): void {
    this.#spool.close();
  }
}

/** One of four words that stand for a row's key and values. The first two are the key's, so they share its partition. */
const nameWord = (fingerprints: Int32Array, at: number, word: number) =>
  fingerprints[at + word]! ^ (word < 2 ? 0 : fingerprints[at + VALUES_WORD + word - 2]!);

/** For each row that is kept: its four `nameWord`s, then its digest. */
function entriesOf(fingerprints: Int32Array, digests: Int32Array): Int32Array {
  const entries = new Int32Array(fingerprints.length);
  let to = 0;
  for (let at = 0; at < fingerprints.length; at += WORDS) {
    if (fingerprints[at + INTENT_WORD] !== Intent.keep) continue;
    for (let word = 0; word < KEY_WORDS; word++) entries[to++] = nameWord(fingerprints, at, word);
    for (let word = 0; word < DIGEST_WORDS; word++) entries[to++] = digests[(at / WORDS) * DIGEST_WORDS + word]!;
  }
  return entries.subarray(0, to);
}

function pairer(records: Partitions, partition: number): (stored: Int32Array) => BaselinePage {
  const entries = new Int32Array(records.sizeOf(partition) * WORDS);
  /** An entry's number plus one, or 0. At most half full. */
  const slots = new Int32Array(2 ** Math.ceil(Math.log2((2 * entries.length) / WORDS + 1)));
  const mask = slots.length - 1;

  function slotOf(a: number, b: number, c: number, d: number): number {
    for (let slot = c & mask; ; slot = (slot + 1) & mask) {
      const at = (slots[slot]! - 1) * WORDS;
      if (at < 0 || (entries[at] === a && entries[at + 1] === b && entries[at + 2] === c && entries[at + 3] === d))
        return slot;
    }
  }

  let filled = 0;
  for (const page of records.pagesOf(partition)) entries.set(page, (filled += page.length) - page.length);
  for (let at = 0; at < filled; at += WORDS)
    slots[slotOf(entries[at]!, entries[at + 1]!, entries[at + 2]!, entries[at + 3]!)] = at / WORDS + 1;

  return (stored) => {
    // The known versions among them come from `KnownRecords`.
    const rows: number[] = [];
    for (let at = 0; at < stored.length; at += WORDS) if (stored[at + LOAD_WORD]! >= 0) rows.push(at / WORDS);
    const fingerprints = pickWords(stored, WORDS, rows);
    const digests = new Int32Array(rows.length * DIGEST_WORDS);
    for (let row = 0; row < rows.length; row++) {
      const at = row * WORDS;
      const slot = slotOf(
        fingerprints[at]!,
        fingerprints[at + 1]!,
        nameWord(fingerprints, at, 2),
        nameWord(fingerprints, at, 3),
      );
      for (let word = 0; slots[slot] !== 0 && word < DIGEST_WORDS; word++)
        digests[row * DIGEST_WORDS + word] = entries[(slots[slot]! - 1) * WORDS + KEY_WORDS + word]!;
    }
    return { fingerprints, digests };
  };
}

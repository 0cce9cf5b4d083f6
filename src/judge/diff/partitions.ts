import { wordsOf } from "../../values/arena.js";
import { WORDS } from "../../values/fingerprint.js";
import { Spool, spoolReader } from "../spool.js";

const PAGE_WORDS = 512 * WORDS;
const BUDGET_BYTES = 36 * 2 ** 20;
/** Few enough for a partition's hash table to stay in the processor's cache. */
const ROWS_A_PARTITION = 16_384;
const MOST_PARTITIONS = 1024;

export function partitionsFor(rows: number): number {
  return Math.min(MOST_PARTITIONS, 2 ** Math.ceil(Math.log2(Math.max(1, rows / ROWS_A_PARTITION))));
}

/** Fingerprints, split by their key so that the diff can take a part at a time. */
export class Partitions {
  readonly count: number;
  readonly #spool: Spool;
  readonly #open: Int32Array;
  readonly #filled: Int32Array;
  readonly #pages: number[][];

  constructor(count: number, folder: string) {
    this.count = count;
    this.#spool = new Spool(folder, BUDGET_BYTES);
    this.#open = new Int32Array(count * PAGE_WORDS);
    this.#filled = new Int32Array(count);
    this.#pages = Array.from({ length: count }, () => []);
  }

  add(fingerprints: Int32Array): void {
    for (let from = 0; (from = this.#fill(fingerprints, from)) < fingerprints.length;) {
      const partition = fingerprints[from + 1]! & (this.count - 1);
      const page = partition * PAGE_WORDS;
      this.#pages[partition]!.push(this.#spool.append(this.#open.subarray(page, page + PAGE_WORDS)));
      this.#filled[partition] = 0;
    }
  }

  /** The hot loop, kept apart from the spooling of pages. Stops at a fingerprint whose page is full. */
  #fill(fingerprints: Int32Array, from: number): number {
    const open = this.#open;
    const filled = this.#filled;
    const mask = this.count - 1;
    for (; from < fingerprints.length; from += WORDS) {
      const partition = fingerprints[from + 1]! & mask;
      if (filled[partition] === PAGE_WORDS) break;
      const to = partition * PAGE_WORDS + filled[partition]!;
      for (let word = 0; word < WORDS; word++) open[to + word] = fingerprints[from + word]!;
      filled[partition] = filled[partition]! + WORDS;
    }
    return from;
  }

  sizeOf(partition: number): number {
    return (this.#pages[partition]!.length * PAGE_WORDS + this.#filled[partition]!) / WORDS;
  }

  /** In the order added. */
  *pagesOf(partition: number): Generator<Int32Array> {
    const read = spoolReader(this.#spool.contents);
    for (const piece of this.#pages[partition]!) yield wordsOf(read(piece));
    yield this.#open.subarray(partition * PAGE_WORDS, partition * PAGE_WORDS + this.#filled[partition]!);
  }

  *pages(): Generator<Int32Array> {
    for (let partition = 0; partition < this.count; partition++) yield* this.pagesOf(partition);
  }

  close(): void {
    this.#spool.close();
  }
}

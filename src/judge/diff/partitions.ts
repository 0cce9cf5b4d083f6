import { wordsOf } from "../../values/arena.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import { WORDS } from "../../values/fingerprint.js";
import { bufferOf } from "../../values/packed-rows.js";
import { thresholds } from "../../values/thresholds.js";
import { piecesOf, Spool, spoolReader } from "../spool.js";

/** The most words that are sorted at a time: 2 MiB. */
const RUN_WORDS = 2 ** 19;
/** A partition's share of a run, until runs reach that size. */
const SLICE_ROWS = 256;
const MOST_PARTITIONS = 1024;

export function partitionsFor(rows: number): number {
  return Math.min(MOST_PARTITIONS, 2 ** Math.ceil(Math.log2(Math.max(1, rows / thresholds.partitionRows))));
}

const sorterFor = withFixedArrays(RUN_WORDS, (room) => {
  const arrays = {
    run: new Int32Array(room),
    sorted: new Int32Array(room),
    places: new Int32Array(MOST_PARTITIONS + 1),
  };

  function count(length: number, mask: number): void {
    const { run, places } = arrays;
    for (let at = 0; at < length; at += WORDS) places[(run[at + 1]! & mask) + 1]! += WORDS;
  }

  function place(length: number, mask: number): void {
    const { run, sorted, places } = arrays;
    for (let at = 0; at < length; at += WORDS) {
      const to = (places[run[at + 1]! & mask]! += WORDS) - WORDS;
      for (let word = 0; word < WORDS; word += 4) {
        sorted[to + word] = run[at + word]!;
        sorted[to + word + 1] = run[at + word + 1]!;
        sorted[to + word + 2] = run[at + word + 2]!;
        sorted[to + word + 3] = run[at + word + 3]!;
      }
    }
  }

  /** Returns the fingerprints by partition, good until the next call, and where each partition starts. */
  return (fingerprints: Int32Array, partitions: number) => {
    const { run, sorted, places } = arrays;
    run.set(fingerprints);
    places.fill(0, 0, partitions + 1);
    count(fingerprints.length, partitions - 1);
    for (let partition = 0; partition < partitions; partition++) places[partition + 1]! += places[partition]!;
    const starts = places.slice(0, partitions + 1);
    place(fingerprints.length, partitions - 1);
    return { sorted: sorted.subarray(0, fingerprints.length), starts };
  };
});

/** Fingerprints, split by their key so that the diff can take a part at a time. */
export class Partitions {
  readonly count: number;
  /** How many fingerprints there are in all. */
  size = 0;
  readonly #spool: Spool;
  readonly #open: Int32Array;
  #filled = 0;
  /** For each piece of the spool, where each partition starts in it. */
  readonly #starts: Int32Array[] = [];

  constructor(count: number, folder: string) {
    this.count = count;
    this.#spool = new Spool(folder, thresholds.fingerprintSpoolBytes);
    this.#open = new Int32Array(Math.min(RUN_WORDS, count * SLICE_ROWS * WORDS));
  }

  add(fingerprints: Int32Array): void {
    this.size += fingerprints.length / WORDS;
    for (let from = 0; from < fingerprints.length;) {
      const part = fingerprints.subarray(from, (from += this.#open.length - this.#filled));
      bufferOf(part).copy(bufferOf(this.#open), 4 * this.#filled);
      if ((this.#filled += part.length) === this.#open.length) this.#endRun();
    }
  }

  #endRun(): void {
    if (this.#filled === 0) return;
    const { sorted, starts } = sorterFor(this.#filled)(this.#open.subarray(0, this.#filled), this.count);
    this.#spool.append(sorted);
    this.#starts.push(starts);
    this.#filled = 0;
  }

  sizeOf(partition: number): number {
    this.#endRun();
    return this.#starts.reduce((words, starts) => words + starts[partition + 1]! - starts[partition]!, 0) / WORDS;
  }

  /** In the order added. */
  *pagesOf(partition: number): Generator<Int32Array> {
    this.#endRun();
    const read = spoolReader(this.#spool.contents);
    for (const [piece, starts] of this.#starts.entries())
      yield wordsOf(read(piece, 4 * starts[partition]!, 4 * starts[partition + 1]!));
  }

  *pages(): Generator<Int32Array> {
    this.#endRun();
    for (const piece of piecesOf(this.#spool.contents)) yield wordsOf(piece);
  }

  close(): void {
    this.#spool.close();
  }
}

// Lists of stored versions, such as those that a load closes.
import { wordsOf } from "../../values/arena.js";
import type { VersionId } from "../../values/fingerprint.js";
import { thresholds } from "../../values/thresholds.js";
import { piecesOf, Spool, type Spooled } from "../spool.js";

/** Plain data, so that another thread can read it. */
export interface VersionList {
  count: number;
  spooled: Spooled;
}

/** Sorts versions into table order, a long run at a time. */
export class VersionCollector {
  readonly #spool: Spool;
  readonly #runLength = thresholds.versionsSorted;
  #words = new Int32Array(64);
  #inRun = 0;
  #count = 0;

  constructor(folder: string) {
    this.#spool = new Spool(folder, 8 * this.#runLength);
  }

  add(loadId: number, line: number): void {
    if (this.#inRun === this.#runLength) this.#endRun();
    if (2 * this.#inRun === this.#words.length) {
      const larger = new Int32Array(2 * this.#words.length);
      larger.set(this.#words);
      this.#words = larger;
    }
    this.#words[2 * this.#inRun] = line;
    this.#words[2 * this.#inRun++ + 1] = loadId;
  }

  #endRun(): void {
    this.#spool.append(new BigInt64Array(this.#words.buffer, 0, this.#inRun).sort());
    this.#count += this.#inRun;
    this.#inRun = 0;
  }

  /** The list is good until `close`. */
  finish(): VersionList {
    if (this.#inRun > 0) this.#endRun();
    return { count: this.#count, spooled: this.#spool.contents };
  }

  close(): void {
    this.#spool.close();
  }
}

export function* versionBatches({ spooled }: VersionList, size: number): Generator<VersionId[]> {
  for (const piece of piecesOf(spooled)) {
    const words = wordsOf(piece);
    for (let at = 0; at < words.length; at += 2 * size) {
      const length = Math.min(size, (words.length - at) / 2);
      yield Array.from({ length }, (_, i) => [words[at + 2 * i + 1]!, words[at + 2 * i]!]);
    }
  }
}

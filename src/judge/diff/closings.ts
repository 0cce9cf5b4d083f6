import { wordsOf } from "../../values/arena.js";
import { piecesOf, Spool } from "../spool.js";

const RUN = 2 ** 19;
const BATCH = 2048;

/** The stored versions that a load ends. They are sorted into table order, a long run at a time. */
export class Closings {
  readonly #spool: Spool;
  #words = new Int32Array(64);
  #count = 0;

  constructor(folder: string) {
    this.#spool = new Spool(folder, 8 * RUN);
  }

  add(loadId: number, line: number): void {
    if (this.#count === RUN) this.#endRun();
    if (2 * this.#count === this.#words.length) {
      const larger = new Int32Array(2 * this.#words.length);
      larger.set(this.#words);
      this.#words = larger;
    }
    this.#words[2 * this.#count] = line;
    this.#words[2 * this.#count++ + 1] = loadId;
  }

  #endRun(): void {
    this.#spool.append(new BigInt64Array(this.#words.buffer, 0, this.#count).sort());
    this.#count = 0;
  }

  *[Symbol.iterator](): Generator<[loadId: number, line: number][]> {
    if (this.#count > 0) this.#endRun();
    for (const piece of piecesOf(this.#spool.contents)) {
      const words = wordsOf(piece);
      for (let at = 0; at < words.length; at += 2 * BATCH) {
        const length = Math.min(BATCH, (words.length - at) / 2);
        yield Array.from({ length }, (_, i) => [words[at + 2 * i + 1]!, words[at + 2 * i]!]);
      }
    }
  }

  close(): void {
    this.#spool.close();
  }
}

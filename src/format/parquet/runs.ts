// Parquet's way of packing small numbers: runs of one number, between groups of numbers that take `bits` bits each.
// It says which values are NULL, and which of a dictionary's values each row has.
import { readVarInt } from "hyparquet/src/thrift.js";
import { viewOf } from "../../values/packed-rows.js";

/** `next` runs for nearly every cell, and throws past the end. */
export class Runs {
  readonly #bytes: Buffer;
  readonly #reader: { view: DataView; offset: number };
  readonly #bits: number;
  #left = 0;
  /** The run's number, or -1 within a group. */
  #repeated = 0;
  #byte = 0;
  #bit = 0;

  constructor(bytes: Buffer, bits: number) {
    if (bits > 31) throw new Error("a page has numbers of too many bits");
    this.#bytes = bytes;
    this.#reader = { view: viewOf(bytes), offset: 0 };
    this.#bits = bits;
  }

  #startRun(): void {
    const reader = this.#reader;
    const header = readVarInt(reader) >>> 0;
    if (header & 1) {
      [this.#left, this.#repeated, this.#byte, this.#bit] = [8 * (header >>> 1), -1, reader.offset, 0];
      reader.offset += this.#bits * (header >>> 1);
    } else {
      const size = (this.#bits + 7) >> 3;
      [this.#left, this.#repeated] = [header >>> 1, size && this.#bytes.readUIntLE(reader.offset, size)];
      reader.offset += size;
    }
  }

  next(): number {
    while (this.#left === 0) this.#startRun();
    this.#left--;
    if (this.#repeated >= 0) return this.#repeated;
    const { view } = this.#reader;
    const bits = this.#bits;
    let number = 0;
    for (let got = -this.#bit, at = this.#byte; got < bits; got += 8, at++)
      number |= got < 0 ? view.getUint8(at) >> -got : view.getUint8(at) << got;
    this.#byte += (this.#bit + bits) >> 3;
    this.#bit = (this.#bit + bits) & 7;
    return number & ~(-1 << bits);
  }
}

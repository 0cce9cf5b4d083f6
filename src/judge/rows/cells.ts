// One batch's typed values, a column at a time, in typed arrays: a million rows make no objects.
import { canonicalText, fromCanonical, doubleText } from "../../values/canonical.js";
import { DOUBLE_DIGITS, type ColumnType, type Value } from "../../values/column-type.js";
import { bufferOf, viewOf } from "../../values/packed-rows.js";

/** In `numbers`: the cell is NULL. */
export const NULL = NaN;
/** In `numbers`: the cell is the bytes from `starts` to `ends`. */
export const IN_BYTES = 1e300;

export const POWERS_OF_TEN = Float64Array.from({ length: 39 }, (_, i) => Number(`1e${i}`));
const DOUBLE_LIMIT = POWERS_OF_TEN[DOUBLE_DIGITS]!;
const DOUBLE_LIMIT_BIG = BigInt(DOUBLE_LIMIT);

/**
 * A date is the number yyyymmdd, and a boolean 0 or 1. A number of up to 15 digits is itself, and a longer one is
 * its digits in bytes, without trailing zeros: neither depends on the scale, so a wider column changes no hash.
 */
export interface Vector {
  type: ColumnType;
  numbers: Float64Array;
  starts: Int32Array;
  ends: Int32Array;
}

export class Cells {
  /** The batch's own bytes, then the values that had to be rewritten. */
  bytes = Buffer.alloc(0);
  view = viewOf(this.bytes);
  readonly vectors: Vector[];
  #used = 0;

  constructor(types: ColumnType[]) {
    this.vectors = types.map((type) => ({
      type,
      numbers: new Float64Array(0),
      starts: new Int32Array(0),
      ends: new Int32Array(0),
    }));
  }

  startBatch(bytes: Uint8Array, rows: number): void {
    this.#used = 0;
    this.#reserve(bytes.length);
    bufferOf(bytes).copy(this.bytes);
    this.#used = bytes.length;
    for (const vector of this.vectors) {
      if (vector.numbers.length >= rows) continue;
      vector.numbers = new Float64Array(2 * rows);
      vector.starts = new Int32Array(2 * rows);
      vector.ends = new Int32Array(2 * rows);
    }
  }

  #reserve(size: number): void {
    // Four bytes to spare, so that a cell can be read by whole words.
    if (this.#used + size + 4 <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.#used + size) + 4);
    this.bytes.copy(larger, 0, 0, this.#used);
    this.bytes = larger;
    this.view = viewOf(larger);
  }

  put(vector: Vector, row: number, value: Value): void {
    const number = numberOf(vector.type, value);
    vector.numbers[row] = number;
    if (number !== IN_BYTES) return;
    const text = typeof value === "bigint" ? shortestDigits(vector.type, value) : (value as string);
    this.#reserve(3 * text.length);
    vector.starts[row] = this.#used;
    vector.ends[row] = this.#used += this.bytes.write(text, this.#used);
  }

  text(vector: Vector, row: number): string {
    return this.bytes.toString("utf8", vector.starts[row], vector.ends[row]);
  }

  /** Gives a column's values to expressions, lookups and messages. */
  reader(vector: Vector): (row: number) => Value {
    const { type } = vector;
    const fromNumber = valueOfNumber(type);
    const isText = type.type === "text" || type.type === "timestamp";
    return (row) => {
      const number = vector.numbers[row]!;
      if (number !== number) return null;
      if (number !== IN_BYTES) return fromNumber(number);
      return isText ? this.text(vector, row) : fromCanonical(type, this.text(vector, row));
    };
  }
}

function shortestDigits(type: ColumnType, value: bigint): string {
  const text = canonicalText(type, value)!;
  return type.scale ? text.replace(/\.?0+$/, "") : text;
}

/** What `numbers` holds for a value. */
export function numberOf(type: ColumnType, value: Value): number {
  if (value === null) return NULL;
  if (typeof value === "boolean") return value ? 1 : 0;
  if (typeof value === "string") {
    return type.type === "date"
      ? Number(value.slice(0, 4)) * 10000 + Number(value.slice(5, 7)) * 100 + Number(value.slice(8))
      : IN_BYTES;
  }
  const scale = type.scale ?? 0;
  if (scale <= DOUBLE_DIGITS && value < DOUBLE_LIMIT_BIG && value > -DOUBLE_LIMIT_BIG)
    return Number(value) / POWERS_OF_TEN[scale]!;
  const text = shortestDigits(type, value);
  return text.replace(/^-?0?|\./g, "").length <= DOUBLE_DIGITS ? Number(text) : IN_BYTES;
}

function valueOfNumber(type: ColumnType): (number: number) => Value {
  if (type.type === "boolean") return (number) => number === 1;
  if (type.type === "date") {
    const spelt = new Map<number, string>();
    return (number) => {
      let text = spelt.get(number);
      if (text !== undefined) return text;
      if (spelt.size > 100_000) spelt.clear();
      const digits = String(number).padStart(8, "0");
      spelt.set(number, (text = `${digits.slice(0, 4)}-${digits.slice(4, 6)}-${digits.slice(6)}`));
      return text;
    };
  }
  const factor = POWERS_OF_TEN[type.scale ?? 0]!;
  return (number) => {
    const units = Math.round(number * factor);
    return Math.abs(units) < DOUBLE_LIMIT ? BigInt(units) : fromCanonical(type, doubleText(number));
  };
}

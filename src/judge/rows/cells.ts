// One batch's typed values, a column at a time, in typed arrays: a million rows make no objects.
import { canonicalText, fromCanonical, doubleText } from "../../values/canonical.js";
import { DOUBLE_DIGITS, POWERS_OF_TEN, type ColumnType, type Value } from "../../values/column-type.js";
import { dateNumber } from "../../values/dates.js";
import { bufferOf } from "../../values/packed-rows.js";
import { BYTES_A_CELL, fixedCells, flatCells, type FlatCells } from "./flat-cells.js";

/** In `numbers`: the cell is NULL. */
export const NULL = NaN;
/** In `numbers`: the cell is the bytes from `starts` to `ends`. */
export const IN_BYTES = 1e300;

const DOUBLE_LIMIT = POWERS_OF_TEN[DOUBLE_DIGITS]!;
const DOUBLE_LIMIT_BIG = BigInt(DOUBLE_LIMIT);

/**
 * A date is the number yyyymmdd, and a boolean 0 or 1. A number of up to 15 digits is itself, and a longer one is
 * its digits in bytes, without trailing zeros: neither depends on the scale, so a wider column changes no hash.
 * A float is itself. The one that equals `IN_BYTES` has its text in bytes too, so that it reads rightly either way.
 */
export interface Vector {
  type: ColumnType;
  numbers: Float64Array;
  starts: Int32Array;
  ends: Int32Array;
}

const NO_CELLS = flatCells(0);
/** The cells that were last in the thread's fixed arrays. */
let resident: Cells | undefined;

/** They lie in the fixed arrays until other cells need those, so a vector's arrays may change at any `put` or `await`. */
export class Cells {
  readonly vectors: Vector[];
  #flat = NO_CELLS;
  /** The batch's own bytes, then the values that had to be rewritten. */
  #bytes = bufferOf(NO_CELLS.bytes);
  #rows = 0;
  #used = 0;

  constructor(types: ColumnType[]) {
    const { numbers, starts, ends } = NO_CELLS;
    this.vectors = types.map((type) => ({ type, numbers, starts, ends }));
  }

  startBatch(bytes: Uint8Array, rows: number): void {
    this.endBatch();
    const flat = this.inFixedArrays(Math.max(rows * this.vectors.length, bytes.length / BYTES_A_CELL));
    this.#rows = rows;
    this.#used = bufferOf(bytes).copy(flat.bytes);
    this.#point(flat);
  }

  /** Spares the next cells moving these out. */
  endBatch(): void {
    this.#rows = this.#used = 0;
  }

  /** Brings the cells into the fixed arrays, with at least this much room. */
  inFixedArrays(room = 0): FlatCells {
    const flat = fixedCells(Math.max(Math.ceil(room), this.#room()));
    if (flat === this.#flat) return flat;
    if (resident && resident.#flat === flat) resident.#moveTo(flatCells(resident.#room()));
    this.#moveTo(flat);
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    resident = this;
    return flat;
  }

  #room(): number {
    return Math.max(this.#rows * this.vectors.length, Math.ceil(this.#used / BYTES_A_CELL));
  }

  #moveTo(flat: FlatCells): void {
    for (const part of ["numbers", "starts", "ends"] as const)
      flat[part].set(this.#flat[part].subarray(0, this.#rows * this.vectors.length));
    this.#bytes.copy(flat.bytes, 0, 0, this.#used);
    this.#point(flat);
  }

  #point(flat: FlatCells): void {
    const rows = this.#rows;
    this.#flat = flat;
    this.#bytes = bufferOf(flat.bytes);
    this.vectors.forEach((vector, i) => {
      vector.numbers = flat.numbers.subarray(i * rows, (i + 1) * rows);
      vector.starts = flat.starts.subarray(i * rows, (i + 1) * rows);
      vector.ends = flat.ends.subarray(i * rows, (i + 1) * rows);
    });
  }

  put(vector: Vector, row: number, value: Value): void {
    const number = numberOf(vector.type, value);
    if (number !== IN_BYTES) vector.numbers[row] = number;
    else this.#putText(vector, row, typeof value === "bigint" ? shortestDigits(vector.type, value) : String(value));
  }

  #putText(vector: Vector, row: number, text: string): void {
    this.#makeRoom(3 * text.length);
    vector.numbers[row] = IN_BYTES;
    vector.starts[row] = this.#used;
    vector.ends[row] = this.#used += this.#bytes.write(text, this.#used);
  }

  putBytes(vector: Vector, row: number, from: Uint8Array, start: number, end: number): void {
    this.#makeRoom(end - start);
    const { bytes } = this.#flat;
    let at = (vector.starts[row] = this.#used);
    while (start < end) bytes[at++] = from[start++]!;
    vector.numbers[row] = IN_BYTES;
    vector.ends[row] = this.#used = at;
  }

  /** Lets a hot loop add up to `most` bytes. It is told where to start, and returns where it stopped. */
  append(most: number, write: (flat: FlatCells, at: number) => number): void {
    this.#used = write(this.inFixedArrays((this.#used + most) / BYTES_A_CELL), this.#used);
  }

  #makeRoom(bytes: number): void {
    const room = (this.#used + bytes) / BYTES_A_CELL;
    if (room > this.#flat.room) this.inFixedArrays(room);
  }

  /** What the vectors' `starts` and `ends` point into. */
  get bytes(): Uint8Array {
    return this.#flat.bytes;
  }

  fill(vector: Vector, value: Value): void {
    this.put(vector, 0, value);
    for (const array of [vector.numbers, vector.starts, vector.ends]) array.fill(array[0]!);
  }

  text(vector: Vector, row: number): string {
    return this.#bytes.toString("utf8", vector.starts[row], vector.ends[row]);
  }

  /** Gives a column's values to expressions, lookups and messages. */
  reader(vector: Vector): (row: number) => Value {
    const { type } = vector;
    const fromNumber = valueOfNumber(type);
    const isText = type.type === "text" || type.type === "timestamp" || type.type === "time";
    return (row) => {
      const number = vector.numbers[row]!;
      if (number !== number) return null;
      if (number !== IN_BYTES) return fromNumber(number);
      return isText ? this.text(vector, row) : fromCanonical(type, this.text(vector, row));
    };
  }
}

/** The value of an integer's cell that is not NULL. */
export function longAt({ numbers, starts, ends, bytes }: FlatCells, cell: number): bigint {
  return BigInt(
    numbers[cell] === IN_BYTES ? bufferOf(bytes).toString("latin1", starts[cell], ends[cell]) : numbers[cell]!,
  );
}

function shortestDigits(type: ColumnType, value: bigint): string {
  const text = canonicalText(type, value)!;
  return type.scale ? text.replace(/\.?0+$/, "") : text;
}

/** What `numbers` holds for a value. */
export function numberOf(type: ColumnType, value: Value): number {
  if (value === null) return NULL;
  if (typeof value === "number") return value;
  if (typeof value === "boolean") return value ? 1 : 0;
  if (typeof value === "string") return type.type === "date" ? dateNumber(value) : IN_BYTES;
  const scale = type.scale ?? 0;
  if (scale <= DOUBLE_DIGITS && value < DOUBLE_LIMIT_BIG && value > -DOUBLE_LIMIT_BIG)
    return Number(value) / POWERS_OF_TEN[scale]!;
  const text = shortestDigits(type, value);
  return text.replace(/^-?0?|\./g, "").length <= DOUBLE_DIGITS ? Number(text) : IN_BYTES;
}

/** The value of a number that is neither `NULL` nor `IN_BYTES`. */
export function valueOfNumber(type: ColumnType): (number: number) => Value {
  if (type.type === "boolean") return (number) => number === 1;
  if (type.type === "float") return (number) => number;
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

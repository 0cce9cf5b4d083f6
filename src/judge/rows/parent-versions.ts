// The versions that a lookup has fetched. They are kept as arrays of numbers, which hold five times as many as objects do.
import { fromCanonical } from "../../values/canonical.js";
import type { ColumnType, Value } from "../../values/column-type.js";
import { dateNumber } from "../../values/dates.js";
import { IN_BYTES, numberOf, valueOfNumber } from "./cells.js";

/** In place of a version's number. */
export const NO_VERSION = -1;
/** A date, as the number yyyymmdd, that is after all others. */
const NEVER = 100_000_000;
/** Each version has its first date, its end and the next version of its key, and then its values. */
const [FROM, TO, NEXT, VALUES] = [0, 1, 2, 3];
const BYTES_A_NUMBER = 8;
const BYTES_AROUND_A_TEXT = 64;

export class ParentVersions {
  #columns: ColumnType[];
  /** A value is as in a vector's `numbers`. For `IN_BYTES`, `#others` has it under the same index. */
  #numbers: number[] = [];
  #others = new Map<number, Value>();
  #othersBytes = 0;
  #kept = { length: 0, othersBytes: 0 };

  constructor(columns: ColumnType[]) {
    this.#columns = columns;
  }

  /** Roughly. */
  get bytes(): number {
    return BYTES_A_NUMBER * this.#numbers.length + this.#othersBytes;
  }

  /** Takes a version as `FetchVersions` gives it, and the one that it wins over. Returns its number. */
  add(version: (string | null)[], next: number): number {
    const numbers = this.#numbers;
    const number = numbers.length;
    numbers.push(dateNumber(version[1]!), version[2] === null ? NEVER : dateNumber(version[2]!), next);
    this.#columns.forEach((column, i) => {
      const text = version[3 + i] ?? null;
      const value = fromCanonical(column, text);
      if (numbers[numbers.push(numberOf(column, value)) - 1] !== IN_BYTES) return;
      this.#others.set(numbers.length - 1, value);
      this.#othersBytes += BYTES_AROUND_A_TEXT + text!.length;
    });
    return number;
  }

  /** Those added so far will outlast `dropUnkept`. */
  keep(): void {
    this.#kept = { length: this.#numbers.length, othersBytes: this.#othersBytes };
  }

  dropUnkept(): void {
    const { length, othersBytes } = this.#kept;
    for (let at = length; at < this.#numbers.length; at++) if (this.#numbers[at] === IN_BYTES) this.#others.delete(at);
    this.#numbers.length = length;
    this.#othersBytes = othersBytes;
  }

  /** The first of a key's versions, from this one on, that is in force on a date. */
  inForce(version: number, date: number): number {
    const numbers = this.#numbers;
    while (version !== NO_VERSION && (numbers[version + FROM]! > date || numbers[version + TO]! <= date))
      version = numbers[version + NEXT]!;
    return version;
  }

  reader(column: number): (version: number) => Value {
    const fromNumber = valueOfNumber(this.#columns[column]!);
    return (version) => {
      const number = this.#numbers[version + VALUES + column]!;
      if (number !== number) return null;
      return number === IN_BYTES ? this.#others.get(version + VALUES + column)! : fromNumber(number);
    };
  }
}

// Remembers what a column's rules made of a field. Codes, flags and dates repeat, and the rules cost ten times a look-up.
import { ByteTable } from "../../values/byte-table.js";
import { IN_BYTES, type Cells, type Vector } from "./cells.js";

/** Shared out among a file's columns: some 8 MB at most. Eighty years of dates are 30,000. */
const MOST_FIELDS = 120_000;
const MOST_FIELDS_A_COLUMN = 30_000;
const LONGEST_FIELD = 32;

/** The result gives a column's memory. There is one for each quote, since that decides what the same bytes mean. */
export function knownFields(cells: Cells) {
  const room = { fields: MOST_FIELDS };
  const memories = new Map<number, KnownFields[]>();
  return (column: number, quote: number): KnownFields => {
    const columns = memories.get(quote) ?? memories.set(quote, []).get(quote)!;
    return (columns[column] ??= new KnownFields(cells, cells.vectors[column]!, room));
  };
}

class KnownFields {
  #fields = new ByteTable();
  /** For each field, what `numbers` holds, and which of `#texts` goes with `IN_BYTES`. */
  #numbers: number[] = [];
  #textOf: number[] = [];
  #texts = new ByteTable();
  #cells: Cells;
  #vector: Vector;
  #room: { fields: number };

  constructor(cells: Cells, vector: Vector, room: { fields: number }) {
    [this.#cells, this.#vector, this.#room] = [cells, vector, room];
  }

  /** Fills in the row's cell if its field is known. */
  recall(row: number, bytes: Uint8Array, start: number, end: number): boolean {
    const field = end - start > LONGEST_FIELD ? -1 : this.#fields.find(bytes, start, end);
    if (field < 0) return false;
    const text = this.#textOf[field]!;
    const texts = this.#texts;
    if (text < 0) this.#vector.numbers[row] = this.#numbers[field]!;
    else this.#cells.putBytes(this.#vector, row, texts.bytes, texts.offsets[text]!, texts.offsets[text + 1]!);
    return true;
  }

  /** For a new field that passed the rules, once the row's cell has been filled in. */
  remember(row: number, bytes: Uint8Array, start: number, end: number): void {
    if (end - start > LONGEST_FIELD || this.#room.fields === 0 || this.#fields.size === MOST_FIELDS_A_COLUMN) return;
    const { numbers, starts, ends } = this.#vector;
    this.#room.fields--;
    this.#fields.add(bytes, start, end);
    this.#numbers.push(numbers[row]!);
    this.#textOf.push(numbers[row] === IN_BYTES ? this.#texts.add(this.#cells.bytes, starts[row]!, ends[row]!) : -1);
  }
}

import type { RecordBatch } from "../../format/extract.js";
import { fieldText } from "../../format/text/fields.js";
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { fromCanonical } from "../../values/canonical.js";
import type { IsoDate, TypeName } from "../../values/column-type.js";
import { Refusal } from "../../values/problem.js";
import { IN_BYTES, NULL, numberOf, type Cells, type Vector } from "./cells.js";
import { boundOf, columnRules } from "./column-rules.js";
import {
  COMPACT_DATE,
  dateForm,
  ISO_DATE,
  plainTimestamp,
  numberForm,
  plainBoolean,
  plainDate,
  plainNumber,
  type DateForm,
  type NumberForm,
} from "./plain-fields.js";

/** In a vector's `numbers`, while it is being filled: the column's rules must decide. */
const UNDECIDED = -1e300;

/** What the loops below need to tell that a field passes every rule of its column, without making a string of it. */
interface Shortcut {
  /** What an empty field is: NULL or undecided. */
  empty: number;
  /** The most bytes of a field that may be plain. */
  length: number;
  isKey: boolean;
  nulls: Uint8Array[];
  /** Types the fields that have been located, and returns how many it leaves undecided. */
  type(cells: Cells, vector: Vector, rows: number): number;
}

export type ColumnReader = (batch: RecordBatch, refuse: (row: number, refusal: Refusal, text: string) => void) => void;

/** Fills a column's vector from one field of each record. A refused field is NULL. */
export function columnReader(
  spec: EntitySpec,
  column: ColumnSpec,
  field: number,
  fileDate: IsoDate,
  cells: Cells,
  vector: Vector,
): ColumnReader {
  if (field < 0) {
    const absent = fromCanonical(column, column.default ?? null);
    return (batch) => batch.lines.forEach((_, row) => cells.put(vector, row, absent));
  }
  const rules = columnRules(spec, column, fileDate);
  const shortcut = shortcutOf(spec, column, fileDate);
  return (batch, refuse) => {
    const rows = batch.lines.length;
    let undecided = locateFields(cells.bytes, batch, field, shortcut, vector) + shortcut.type(cells, vector, rows);
    for (let row = 0; undecided > 0; row++) {
      if (vector.numbers[row] !== UNDECIDED) continue;
      undecided--;
      const text = fieldText(batch, row, field);
      const value = rules(text);
      if (value instanceof Refusal) refuse(row, value, text);
      cells.put(vector, row, value instanceof Refusal ? null : value);
    }
  };
}

function shortcutOf(spec: EntitySpec, column: ColumnSpec, fileDate: IsoDate): Shortcut {
  const bound = (end: "min" | "max", none: number) =>
    column[end] === undefined ? none : numberOf(column, boundOf(column, end, fileDate));
  const [min, max] = [bound("min", -Number.MAX_VALUE), bound("max", Number.MAX_VALUE)];
  const date = column.format === undefined ? ISO_DATE : column.type === "date" ? dateForm(column.format) : null;
  const needsText =
    column.strip || column.map || column.values || column.pattern !== undefined || min === IN_BYTES || max === IN_BYTES;
  const number = numberForm(column);
  const numbers: Shortcut["type"] = ({ bytes }, vector, rows) => typeNumbers(bytes, vector, rows, number, min, max);
  const types: Record<TypeName, Shortcut["type"]> = {
    text: () => 0,
    integer: numbers,
    decimal: numbers,
    date: ({ bytes }, vector, rows) =>
      typeDates(bytes, vector, rows, date!, column.format ? date! : COMPACT_DATE, min, max),
    timestamp: ({ bytes }, vector, rows) => typeOthers(bytes, vector, rows, plainTimestamp),
    boolean: ({ bytes }, vector, rows) => typeOthers(bytes, vector, rows, plainBoolean),
  };
  return {
    empty: column.required || column.default !== undefined || column.map ? UNDECIDED : NULL,
    length: needsText || !date ? 0 : Math.min(column.length ?? Infinity, 2 ** 30 - 1),
    isKey: spec.key.includes(column.sqlName),
    nulls: spec.nulls.map((text) => Buffer.from(text)),
    type: types[column.type],
  };
}

function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === 0x09;
}

// The hot loops of typing. There is one for each kind, so that each is small enough to be compiled whole.

/** Trims and unquotes a field of each record, and returns how many it leaves undecided. */
function locateFields(
  bytes: Uint8Array,
  batch: RecordBatch,
  field: number,
  shortcut: Shortcut,
  vector: Vector,
): number {
  const { bounds, quote } = batch;
  const { numbers, starts, ends } = vector;
  const { empty, isKey, length, nulls } = shortcut;
  const rows = batch.lines.length;
  const stride = batch.width + 1;
  const anyNulls = nulls.length > 0;
  let undecided = 0;
  for (let row = 0, at = field; row < rows; row++, at += stride) {
    let start = bounds[at]! + 1;
    let end = bounds[at + 1]!;
    while (start < end && isSpace(bytes[start]!)) start++;
    while (end > start && isSpace(bytes[end - 1]!)) end--;
    let isPlain = true;
    if (quote >= 0 && start < end && bytes[start] === quote) {
      start++;
      end--;
      isPlain = !holds(bytes, start, end, quote) && !(isKey && (isSpace(bytes[start]!) || isSpace(bytes[end - 1]!)));
    }
    if (anyNulls && isListed(bytes, start, end, nulls)) isPlain = false;
    const number = start === end ? empty : isPlain && end - start <= length ? IN_BYTES : UNDECIDED;
    if (number === UNDECIDED) undecided++;
    numbers[row] = number;
    starts[row] = start;
    ends[row] = end;
  }
  return undecided;
}

function typeNumbers(
  bytes: Uint8Array,
  { numbers, starts, ends }: Vector,
  rows: number,
  form: NumberForm,
  min: number,
  max: number,
): number {
  let undecided = 0;
  for (let row = 0; row < rows; row++) {
    if (numbers[row] !== IN_BYTES) continue;
    const number = plainNumber(bytes, starts[row]!, ends[row]!, form);
    numbers[row] = number >= min && number <= max ? number : (undecided++, UNDECIDED);
  }
  return undecided;
}

function typeDates(
  bytes: Uint8Array,
  { numbers, starts, ends }: Vector,
  rows: number,
  form: DateForm,
  short: DateForm,
  min: number,
  max: number,
): number {
  let undecided = 0;
  for (let row = 0; row < rows; row++) {
    if (numbers[row] !== IN_BYTES) continue;
    const date = plainDate(bytes, starts[row]!, ends[row]!, ends[row]! - starts[row]! === 8 ? short : form);
    numbers[row] = date > 0 && date >= min && date <= max ? date : (undecided++, UNDECIDED);
  }
  return undecided;
}

function typeOthers(
  bytes: Uint8Array,
  { numbers, starts, ends }: Vector,
  rows: number,
  read: typeof plainBoolean,
): number {
  let undecided = 0;
  for (let row = 0; row < rows; row++) {
    if (numbers[row] !== IN_BYTES) continue;
    const number = read(bytes, starts[row]!, ends[row]!);
    numbers[row] = number >= 0 ? number : (undecided++, UNDECIDED);
  }
  return undecided;
}

function holds(bytes: Uint8Array, start: number, end: number, byte: number): boolean {
  while (start < end && bytes[start] !== byte) start++;
  return start < end;
}

function isListed(bytes: Uint8Array, start: number, end: number, list: Uint8Array[]): boolean {
  for (const listed of list) {
    if (listed.length !== end - start) continue;
    let same = 0;
    while (same < listed.length && listed[same] === bytes[start + same]) same++;
    if (same === listed.length) return true;
  }
  return false;
}

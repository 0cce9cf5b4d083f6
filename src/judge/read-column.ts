import type { RecordBatch } from "../format/extract.js";
import { fieldText } from "../format/fields.js";
import type { ColumnSpec, EntitySpec } from "../spec/entity-spec.js";
import { fromCanonical } from "../values/canonical.js";
import type { IsoDate } from "../values/column-type.js";
import { Refusal } from "../values/problem.js";
import { IN_BYTES, NULL, numberOf, type Cells, type Vector } from "./cells.js";
import { boundOf, columnRules } from "./column-rules.js";
import {
  COMPACT_DATE,
  dateForm,
  ISO_DATE,
  isPlainTimestamp,
  numberForm,
  plainBoolean,
  plainDate,
  plainNumber,
  type DateForm,
  type NumberForm,
} from "./plain-fields.js";

const Plain = { never: 0, text: 1, number: 2, date: 3, timestamp: 4, boolean: 5 } as const;

/** What the loop below needs to tell that a field passes every rule of its column, without making a string of it. */
interface Shortcut {
  plain: number;
  /** Whether an empty field is simply NULL. */
  emptyIsNull: boolean;
  isKey: boolean;
  length: number;
  min: number;
  max: number;
  number: NumberForm;
  date: DateForm;
  otherDate: DateForm;
  nulls: Uint8Array[];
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
  let rest = new Int32Array(0);
  return (batch, refuse) => {
    if (rest.length < batch.lines.length) rest = new Int32Array(vector.numbers.length);
    const count = readPlainFields(cells.bytes, batch, field, shortcut, vector, rest);
    for (let i = 0; i < count; i++) {
      const row = rest[i]!;
      const text = fieldText(batch, row, field);
      const value = rules(text);
      if (value instanceof Refusal) refuse(row, value, text);
      cells.put(vector, row, value instanceof Refusal ? null : value);
    }
  };
}

function shortcutOf(spec: EntitySpec, column: ColumnSpec, fileDate: IsoDate): Shortcut {
  const [min, max] = (["min", "max"] as const).map((end) => numberOf(column, boundOf(column, end, fileDate))) as [
    number,
    number,
  ];
  const date = column.format === undefined ? ISO_DATE : column.type === "date" ? dateForm(column.format) : null;
  const needsText = column.strip || column.map || column.values || column.pattern !== undefined || !date;
  const kind = column.type === "integer" || column.type === "decimal" ? "number" : column.type;
  return {
    plain: needsText || min === IN_BYTES || max === IN_BYTES ? Plain.never : Plain[kind],
    emptyIsNull: !column.required && column.default === undefined && !column.map,
    isKey: spec.key.includes(column.sqlName),
    length: Math.min(column.length ?? Infinity, 2 ** 30 - 1),
    min: Number.isNaN(min) ? -Number.MAX_VALUE : min,
    max: Number.isNaN(max) ? Number.MAX_VALUE : max,
    number: numberForm(column),
    date: date ?? ISO_DATE,
    otherDate: column.format === undefined ? COMPACT_DATE : (date ?? ISO_DATE),
    nulls: spec.nulls.map((text) => Buffer.from(text)),
  };
}

const isSpace = (byte: number | undefined) => byte === 0x20 || byte === 0x09;

/** The hot loop of typing. Lists in `rest` the rows that it leaves to the rules, and returns how many. */
function readPlainFields(
  bytes: Uint8Array,
  batch: RecordBatch,
  field: number,
  shortcut: Shortcut,
  vector: Vector,
  rest: Int32Array,
): number {
  const { bounds, quote } = batch;
  const { numbers, starts, ends } = vector;
  const { plain, emptyIsNull, isKey, length, min, max, nulls } = shortcut;
  const [rows, stride] = [batch.lines.length, batch.width + 1];
  let count = 0;
  for (let row = 0, at = field; row < rows; row++, at += stride) {
    let start = bounds[at]! + 1;
    let end = bounds[at + 1]!;
    while (start < end && isSpace(bytes[start])) start++;
    while (end > start && isSpace(bytes[end - 1])) end--;
    const isQuoted = start < end && bytes[start] === quote;
    if (isQuoted) {
      start++;
      end--;
    }
    if (start === end) {
      if (emptyIsNull) numbers[row] = NULL;
      else rest[count++] = row;
      continue;
    }

    let number = NaN;
    let passes = false;
    if (plain === Plain.text) {
      passes =
        end - start <= length &&
        !(
          isQuoted &&
          (holds(bytes, start, end, quote) || (isKey && (isSpace(bytes[start]) || isSpace(bytes[end - 1]))))
        );
      number = IN_BYTES;
    } else if (plain === Plain.timestamp) {
      passes = isPlainTimestamp(bytes, start, end);
      number = IN_BYTES;
    } else {
      if (plain === Plain.number) number = plainNumber(bytes, start, end, shortcut.number);
      else if (plain === Plain.date)
        number = plainDate(bytes, start, end, end - start === 8 ? shortcut.otherDate : shortcut.date);
      else if (plain === Plain.boolean) number = plainBoolean(bytes, start, end);
      passes = number >= min && number <= max;
    }
    if (!passes || (nulls.length > 0 && isListed(batch.bytes, start, end, nulls))) rest[count++] = row;
    numbers[row] = number;
    starts[row] = start;
    ends[row] = end;
  }
  return count;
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

// The columns that a row takes from the nearest group line above it. They follow its own fields.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import type { Problem } from "../../values/problem.js";
import type { Header, RecordBatch } from "../extract.js";
import { excerpt, textBetween, tokenText, widthOf } from "./fields.js";
import { cutLine } from "./fixed-width.js";
import { PLAIN_QUOTE, type Tokens } from "./tokenizer.js";
import type { Layout } from "./top-rows.js";

const PIPE = 0x7c;

/** The group lines that hold from a line on, each as the file has it, and their columns' fields in the spec's order. */
export interface GroupState {
  from: number;
  lines: Record<string, { line: number; text: string }>;
  fields: Buffer[];
}

export const groupColumns = (spec: EntitySpec): ColumnSpec[] => spec.columns.filter(({ group }) => group);

/** The spec with only the columns that a row itself brings. */
export function withoutGroups(spec: EntitySpec): EntitySpec {
  return { ...spec, columns: spec.columns.filter(({ group }) => !group) };
}

export function headerWithGroups(header: Header, spec: EntitySpec): Header {
  const [own, grouped] = [withoutGroups(spec).columns, groupColumns(spec)];
  return {
    ...header,
    names: [...header.names, ...grouped.map(({ name }) => name)],
    fieldOf: spec.columns.map((column) =>
      column.group ? header.names.length + grouped.indexOf(column) : header.fieldOf[own.indexOf(column)]!,
    ),
  };
}

/** A column's field on a group line, with its quotes. A line that ends before it leaves it empty. */
export function groupField(tokens: Tokens, record: number, column: ColumnSpec): Buffer {
  const { field } = column.group!;
  if (field === undefined) return Buffer.from(cutLine(tokenText(tokens, record), [column])[0]!);
  const { bytes, bounds, firsts } = tokens.plain ?? tokens;
  const at = firsts[record]! + field - 1;
  const [start, end] = field > widthOf(tokens, record) ? [0, 0] : [bounds[at]! + 1, bounds[at + 1]];
  return Buffer.from(bytes.subarray(start, end));
}

/** Gives the state that holds on each line, for lines in rising order. `states` start at or before the first. */
export function stateFinder(states: GroupState[]): (line: number) => GroupState {
  let at = 0;
  return (line) => {
    while (at + 1 < states.length && states[at + 1]!.from <= line) at++;
    return states[at]!;
  };
}

/** A long group line goes with each of many short rows, so one batch may become several. */
const BATCH_BYTES = 2 ** 19;

export function* withGroupFields(
  batch: RecordBatch,
  states: GroupState[],
  { dialect, header, byteRecords }: Layout,
): Generator<RecordBatch> {
  const [separator, quote] =
    batch.written || byteRecords ? [PIPE, PLAIN_QUOTE] : [header!.delimiter.charCodeAt(0), dialect.quote];
  const stateAt = stateFinder(states);
  const width = batch.width + states[0]!.fields.length;
  const stateOfMalformed = stateFinder(states);
  let malformed = batch.malformed.map((each) =>
    withGroupValues(each, stateOfMalformed(each.line!), batch.width, quote),
  );
  let first = 0;
  do {
    const taken: GroupState[] = [];
    let size = 0;
    for (let record = first; record < batch.lines.length && size < BATCH_BYTES; record++) {
      const at = record * (batch.width + 1);
      const state = stateAt(batch.lines[record]!);
      size += batch.bounds[at + batch.width]! - batch.bounds[at]!;
      for (const field of state.fields) size += field.length + 1;
      taken.push(state);
    }
    const lines = batch.lines.slice(first, first + taken.length);
    const stop = batch.lines[first + taken.length] ?? Infinity;
    const own = malformed.filter(({ line }) => line! < stop);
    yield { ...batch, ...joined(batch, first, taken, size, separator), lines, width, quote, malformed: own };
    [first, malformed] = [first + taken.length, malformed.slice(own.length)];
  } while (first < batch.lines.length);
}

/** A report lays a record's values under the header's names. One with too few is shown as its line instead. */
function withGroupValues(malformed: Problem, state: GroupState, width: number, quote: number): Problem {
  const { fields } = malformed;
  if (!fields || fields.length < width) return { ...malformed, fields: undefined };
  const values = state.fields.map((bytes) => excerpt(textBetween(bytes, 0, bytes.length, quote)));
  return { ...malformed, fields: fields.toSpliced(width, 0, ...values) };
}

function joined(batch: RecordBatch, first: number, states: GroupState[], size: number, separator: number) {
  const bytes = new Uint8Array(size);
  const bounds = new Int32Array(states.length * (batch.width + (states[0]?.fields.length ?? 0) + 1));
  let [end, next] = [0, 0];
  states.forEach(({ fields }, index) => {
    const at = (first + index) * (batch.width + 1);
    const [start, stop] = [batch.bounds[at]! + 1, batch.bounds[at + batch.width]!];
    for (let bound = 0; bound <= batch.width; bound++) bounds[next++] = batch.bounds[at + bound]! - start + end;
    bytes.set(batch.bytes.subarray(start, stop), end);
    end += stop - start;
    for (const field of fields) {
      bytes[end++] = separator;
      for (let offset = 0; offset < field.length; offset++) bytes[end++] = field[offset]!;
      bounds[next++] = end;
    }
    bytes[end++] = separator;
  });
  return { bytes, bounds };
}

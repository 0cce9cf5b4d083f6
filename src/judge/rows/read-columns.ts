import type { RecordBatch } from "../../format/extract.js";
import { textBetween } from "../../format/text/fields.js";
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { fromCanonical } from "../../values/canonical.js";
import type { IsoDate, TypeName } from "../../values/column-type.js";
import { bufferOf } from "../../values/packed-rows.js";
import { Refusal } from "../../values/problem.js";
import type { DoubtChecks, Occurrence } from "../../values/reading.js";
import { IN_BYTES, NULL, numberOf, type Cells } from "./cells.js";
import { boundOf, columnRules, doubtChecks } from "./column-rules.js";
import { knownFields } from "./known-fields.js";
import { longNumbers } from "./long-numbers.js";
import {
  COMPACT_DATE,
  dateForm,
  ISO_DATE,
  numberForm,
  plainBoolean,
  plainTime,
  plainTimestamp,
} from "./plain-fields.js";
import { quotedTexts } from "./quoted-texts.js";
import type { RepeatedTime } from "./repeated-times.js";
import { respell, type Respeller } from "./respell.js";
import { speltMoments } from "./spelt-moments.js";
import { fieldTyperFor, UNDECIDED, type FieldTyper, type Plainness } from "./type-fields.js";

/** Tells that a field passes every rule of its column, without making a string of it. */
interface Shortcut extends Plainness {
  type(typer: FieldTyper, first: number, stop: number): number;
  /** A second, slower loop for the cells that `type` leaves undecided. */
  respeller(quote: number): Respeller | null;
}

type Refuse = (row: number, column: ColumnSpec, refusal: Refusal, text: string) => void;

/**
 * Starts a batch of `cells`, and fills their first vectors with the spec's columns. A refused field is NULL.
 * Returns the key fields that fall in a repeated hour.
 */
export function columnsReader(
  spec: EntitySpec,
  fieldOf: number[],
  fileDate: IsoDate,
  cells: Cells,
  hasLoadedBefore = false,
) {
  const heard: Occurrence[] = [];
  const knownOf = knownFields(cells);
  const columns = spec.columns.map((column, i) => {
    const onRepeatedTime = spec.key.includes(column.sqlName)
      ? (occurrence: Occurrence) => heard.push(occurrence)
      : undefined;
    const checks = hasLoadedBefore ? {} : { ...doubtChecks(column, fileDate), onRepeatedTime };
    return {
      column,
      field: fieldOf[i]!,
      vector: cells.vectors[i]!,
      rules: columnRules(spec, column, fileDate, checks),
      shortcut: shortcutOf(spec, column, fileDate, checks),
    };
  });

  /** Returns how many of each column's cells are left undecided. */
  function typePlainFields({ bytes, bounds, lines, width, quote }: RecordBatch): number[] {
    const rows = lines.length;
    cells.startBatch(bytes, rows);
    const typer = fieldTyperFor(cells.inFixedArrays(bounds.length));
    bufferOf(bounds).copy(bufferOf(typer.bounds));
    return columns.map(({ field, shortcut }, i) => {
      const [first, stop] = [i * rows, (i + 1) * rows];
      if (field < 0) return 0;
      return typer.locate(first, stop, field, width + 1, quote, shortcut) + shortcut.type(typer, first, stop);
    });
  }

  return (batch: RecordBatch, refuse: Refuse): RepeatedTime[] => {
    const repeated: RepeatedTime[] = [];
    const undecided = typePlainFields(batch);
    const { bounds, lines, width, quote } = batch;
    const bytes = bufferOf(batch.bytes);
    columns.forEach(({ column, field, vector, rules, shortcut }, i) => {
      if (field < 0) return cells.fill(vector, fromCanonical(column, column.default ?? null));
      if (undecided[i] === 0) return;
      const respeller = shortcut.respeller(quote);
      if (respeller) respell(cells, vector, respeller);
      const known = knownOf(i, quote);
      for (let row = 0, at = field; row < lines.length; row++, at += width + 1) {
        if (vector.numbers[row] !== UNDECIDED) continue;
        const start = bounds[at]! + 1;
        const end = bounds[at + 1]!;
        if (known.recall(row, bytes, start, end)) continue;
        const text = textBetween(bytes, start, end, quote);
        const value = rules(text);
        const occurrence = heard.pop();
        cells.put(vector, row, value instanceof Refusal ? null : value);
        if (value instanceof Refusal) refuse(row, column, value, text);
        else if (occurrence) repeated.push({ row, column, text, occurrence });
        else known.remember(row, bytes, start, end);
      }
    });
    return repeated;
  };
}

function shortcutOf(spec: EntitySpec, column: ColumnSpec, fileDate: IsoDate, checks: DoubtChecks): Shortcut {
  const bound = (end: "min" | "max", none: number) =>
    column[end] === undefined ? none : numberOf(column, boundOf(column, end, fileDate));
  const [min, max] = [bound("min", -Number.MAX_VALUE), bound("max", Number.MAX_VALUE)];
  const date = column.format === undefined ? ISO_DATE : column.type === "date" ? dateForm(column.format) : null;
  const needsText =
    column.strip || column.map || column.values || column.pattern !== undefined || min === IN_BYTES || max === IN_BYTES;
  const number = numberForm(column, checks);
  const numbers: Shortcut["type"] = (typer, first, stop) =>
    (column.stored === "zoned" ? typer.typeZoned : typer.typeNumbers)(first, stop, number, min, max);
  const types: Record<TypeName, Shortcut["type"]> = {
    text: () => 0,
    integer: numbers,
    decimal: numbers,
    float: (typer, first, stop) => typer.typeFloats(first, stop, number, min, max),
    date: (typer, first, stop) => typer.typeDates(first, stop, date!, column.format ? date! : COMPACT_DATE, min, max),
    time: (typer, first, stop) => typer.typeOthers(first, stop, plainTime),
    timestamp: (typer, first, stop) => typer.typeOthers(first, stop, plainTimestamp),
    boolean: (typer, first, stop) => typer.typeOthers(first, stop, plainBoolean),
  };
  const plainness = {
    empty: column.required || column.default !== undefined || column.map ? UNDECIDED : NULL,
    length: needsText || !date ? 0 : Math.min(column.length ?? Infinity, 2 ** 30 - 1),
    trimsQuoted: column.type !== "text" || spec.key.includes(column.sqlName),
    nulls: (column.nulls ?? spec.nulls).map((text) => Buffer.from(text)),
  };
  const { type, stored } = column;
  const long = (type === "integer" || type === "decimal") && !stored ? longNumbers(column, number, min, max) : null;
  const others = type === "time" || type === "timestamp" ? speltMoments(column, checks) : long;
  return {
    ...plainness,
    type: types[type],
    respeller: (quote) => (needsText ? null : type === "text" ? quotedTexts(quote, plainness) : others),
  };
}

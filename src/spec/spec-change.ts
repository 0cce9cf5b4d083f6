import { isDeepStrictEqual } from "node:util";
import { isEpoch } from "../values/epoch.js";
import { isSameZone } from "../values/parsers/zone.js";
import { keyColumns, valueColumns, type ColumnSpec, type EntitySpec, type NamedColumn } from "./entity-spec.js";

export interface SpecChange {
  added: NamedColumn[];
  widened: { from: NamedColumn; to: NamedColumn }[];
  /** Key columns that have gained a zone. No table changes, but it must be recorded, so that a change of it is seen. */
  zoned: NamedColumn[];
  /** A sentence for each change that needs `gateway rebuild`. */
  breaking: string[];
}

/** What a new spec asks of the tables that were loaded under an earlier one. */
export function compareSpecs(before: EntitySpec, after: EntitySpec): SpecChange {
  const earlier = new Map(valueColumns(before).map((column) => [column.sqlName, column]));
  const change: SpecChange = { added: [], widened: [], zoned: [], breaking: breakingSettings(before, after) };
  for (const to of valueColumns(after)) {
    const from = earlier.get(to.sqlName);
    earlier.delete(to.sqlName);
    if (!from) change.added.push(to);
    else if (from.type !== to.type)
      change.breaking.push(`The type of ${to.name} changed from ${from.type} to ${to.type}.`);
    else if (!holds(to, from)) change.breaking.push(`${to.name} narrowed from ${sizeOf(from)} to ${sizeOf(to)}.`);
    else if (!holds(from, to)) change.widened.push({ from, to });
  }
  for (const { name } of earlier.values()) change.breaking.push(`The column ${name} was removed.`);
  for (const to of keyColumns(after)) {
    const from = before.columns.find(({ sqlName }) => sqlName === to.sqlName);
    if (from) compareKeyReadings(from, to, change);
  }
  return change;
}

function breakingSettings(before: EntitySpec, after: EntitySpec): string[] {
  const settings: Record<string, (spec: EntitySpec) => string> = {
    mode: (spec) => spec.mode,
    key: (spec) => `[${spec.key.join(", ")}]`,
    id: (spec) => spec.id?.sqlName ?? "none",
    sources: (spec) => (spec.sources ? "a list" : "none"),
  };
  return Object.entries(settings)
    .filter(([, valueIn]) => valueIn(before) !== valueIn(after))
    .map(([name, valueIn]) => `The ${name} changed from ${valueIn(before)} to ${valueIn(after)}.`);
}

const zoneOf = ({ zone, format }: ColumnSpec) => zone ?? (isEpoch(format) ? "UTC" : undefined);
const impliedOf = ({ impliedDecimals, scale }: ColumnSpec) => (impliedDecimals ? scale : 0);

/** Keys that were read in two ways would meet in one table, where a new row could take the place of another. */
function compareKeyReadings(from: ColumnSpec, to: ColumnSpec, change: SpecChange): void {
  const moved = (what: string, was: unknown, is: unknown) =>
    change.breaking.push(`The ${what} of ${to.name}, which is in the key, changed from ${was} to ${is}.`);
  const [was, is] = [zoneOf(from), zoneOf(to)];
  if (is && !was) change.zoned.push(to);
  if (is && was && !isSameZone(was, is)) moved("zone", was, is);
  if (impliedOf(from) !== impliedOf(to)) moved("implied decimals", impliedOf(from), impliedOf(to));
}

/** Whether every value of `other` fits `column`, which is of the same type. */
function holds(column: NamedColumn, other: NamedColumn): boolean {
  if (column.type !== "decimal") return (column.length ?? Infinity) >= (other.length ?? Infinity);
  return column.scale! >= other.scale! && column.precision! - column.scale! >= other.precision! - other.scale!;
}

function sizeOf({ type, length, precision, scale }: NamedColumn): string {
  if (type === "decimal") return `${precision! - scale!} digits before the mark and ${scale} after`;
  return length === undefined ? "any length" : `${length} characters`;
}

/** The settings that decide when a file may load, or how it is reported, and nothing in its rows. */
const ADMISSION_ONLY = {
  ...{ file: null, sources: null, calendar: null, start: null, due: null, maxRejects: null, maxDeleted: null },
  ...{ end: null, import: null, reconcile: null, hash: null, signedBy: null, notify: null, unusual: null },
} satisfies Partial<Record<keyof EntitySpec, null>>;

/** Whether a file that loads under both specs is sure to give the same rows. */
export function givesSameRows(before: EntitySpec, after: EntitySpec): boolean {
  const [a, b] = [before, after].map((spec): unknown => JSON.parse(JSON.stringify({ ...spec, ...ADMISSION_ONLY })));
  return isDeepStrictEqual(a, b);
}

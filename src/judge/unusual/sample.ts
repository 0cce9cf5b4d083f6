// Some of a file's new and changed rows, and what happened to each column in them.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { isNumeric, type IsoDate } from "../../values/column-type.js";
import type { Counts } from "../../values/feed.js";
import type { ColumnChanges, Damage, Profile } from "../../values/profile.js";
import { damageOf, isEmpty } from "./damage.js";
import { FEWEST_VALUES, traitsOf } from "./traits.js";

/** The canonical text of each of the spec's own columns. */
export type Row = (string | null)[];

interface SampledRow {
  now: Row;
  /** Null for a new key. */
  was: Row | null;
}

export interface Sample {
  spec: EntitySpec;
  date: IsoDate;
  counts: Counts;
  rows: SampledRow[];
}

/** One column's change in one row. */
export interface Change {
  row: SampledRow;
  damage: Damage | null;
  /** For a swap, the other column's place. */
  other?: number;
  wasEmpty: boolean;
}

export interface Measured extends Sample {
  /** For each column. */
  changes: Change[][];
  /** How many of the sampled rows are changed ones. */
  compared: number;
  profile: Profile;
}

/** Nothing is unusual in fewer rows than this. */
export const FEWEST_ROWS = 20;

export const rowsIn = ({ inserted, updated, unchanged }: Counts): number => inserted + updated + unchanged;

/** Whether the new and changed rows may stand for the file. A snapshot's few new customers do not. */
export function showsTraits(counts: Counts): boolean {
  const opened = counts.inserted + counts.updated;
  return opened >= FEWEST_VALUES && 4 * opened >= rowsIn(counts);
}

export function measure(sample: Sample): Measured {
  const { spec, date, counts, rows } = sample;
  const changed = rows.filter(({ was }) => was !== null);
  const changes = spec.columns.map((): Change[] => []);
  for (const row of changed) addChanges(spec.columns, row, changes);

  const byName = <Value>(valueOf: (column: ColumnSpec, at: number) => Value | null) =>
    Object.fromEntries(
      spec.columns.map((column, at) => [column.sqlName, valueOf(column, at)] as const).filter(([, value]) => value),
    ) as Record<string, Value>;
  const newRows = rows.map(({ now }) => now);
  const profile: Profile = {
    matched: counts.updated + counts.unchanged,
    changes: byName((_, at) => countChanges(changes[at]!, counts.updated / changed.length)),
    ...(showsTraits(counts) && { traits: byName((_, at) => traitsOf(spec.columns, at, newRows, date)) }),
  };
  return { ...sample, changes, compared: changed.length, profile };
}

/** So that 5 in an integer column equals 5.00 in a decimal one. */
const comparable = ({ type }: ColumnSpec, value: string | null) =>
  value !== null && isNumeric(type) ? String(Number(value)) : value;

function addChanges(columns: ColumnSpec[], row: SampledRow, changes: Change[][]): void {
  const { now } = row;
  const was = row.was!;
  const changed = [...columns.keys()].filter((at) => now[at] !== was[at]);
  const moveOf = (at: number, from: Row, to: Row) =>
    `${comparable(columns[at]!, from[at]!)}\0${comparable(columns[at]!, to[at]!)}`;
  const byMove = new Map(changed.length > 1 ? changed.map((at) => [moveOf(at, was, now), at]) : []);
  for (const at of changed) {
    const other = byMove.size > 0 ? byMove.get(moveOf(at, now, was)) : undefined;
    const isSwap = other !== undefined && other !== at;
    const damage = isSwap ? "swapped" : damageOf(columns[at]!, was[at]!, now[at]!);
    changes[at]!.push({ row, damage, other, wasEmpty: isEmpty(columns[at]!, was[at]!) });
  }
}

/** Each sampled row stands for `weight` rows of the file. */
function countChanges(changes: Change[], weight: number): ColumnChanges | null {
  if (changes.length === 0) return null;
  const found: Record<string, number> = { changed: changes.length };
  for (const { damage, wasEmpty } of changes) {
    const kind = damage ?? (wasEmpty && "filled");
    if (kind) found[kind] = (found[kind] ?? 0) + 1;
  }
  return Object.fromEntries(Object.entries(found).map(([kind, count]) => [kind, Math.round(count * weight)]));
}

// What a changes export holds: which dates, which rows, and how a deletion is marked.
import { changesSent } from "../control/exports.js";
import type { Cell } from "../db/database.js";
import { compileCondition } from "../expr/compile.js";
import type { Home } from "../home/home.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { expressionScope, usesOf } from "../spec/scope.js";
import { canonicalText } from "../values/canonical.js";
import type { IsoDate, Value } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { valueParser } from "../values/parse.js";
import { Refusal } from "../values/problem.js";
import { compareSlots, type Slot } from "../values/slot.js";
import type { Load } from "../warehouse/loads.js";

export type Change = "I" | "U" | "D";

/** What a receiver has had already. */
export interface Sent {
  /** The last load in it. Its date may be before `date`. */
  load: Load | undefined;
  /** The last date that it covered. */
  date: IsoDate;
  /** The number that it went out under. */
  sequence?: number | null;
}

/** All of a feed's loads up to a date, or up to one file of a date. */
export function sentUpTo(loads: Load[], { date, sequence }: Slot): Sent {
  return { date, load: loads.findLast((load) => compareSlots(load, { date, sequence: sequence ?? Infinity }) <= 0) };
}

/**
 * Changes follow on from the receiver's last export whose load still stands. A new receiver gets those of the last load's
 * date. `loads` are those in force up to the export's, oldest first.
 */
export function owedSince(home: Home, receiver: string, loads: Load[], date: IsoDate): Sent {
  const last = loads.at(-1)!;
  const inForce = new Map(loads.map((load) => [load.id, load]));
  const sent = changesSent(home, last, receiver, date, last.sequence === null ? 0 : last.id);
  const standing = sent.find((record) => inForce.has(record.loadId));
  if (standing) return { load: inForce.get(standing.loadId), date: standing.date, sequence: standing.sequence };
  const upTo = (day: IsoDate) => sentUpTo(loads, { date: day });
  if (sent.length > 0) return upTo(addDays(sent.map((record) => record.from).sort()[0]!, -1));
  if (last.date < date) return upTo(addDays(date, -1));
  // A range may overlap what was loaded before, but its rows all take effect on its last date.
  const first = loads.findIndex((load) => load.date === last.date);
  return upTo([loads[first - 1]?.date ?? "", addDays(loads[first]!.from, -1)].sort()[1]!);
}

/**
 * The number of an export of a feed that has several files a date, such that a gateway with the same spec takes it next.
 * A receiver's changes are counted on by themselves, since one export may hold several loads.
 */
export function numberOfExport({ sequence }: EntitySpec, last: Load, date: IsoDate, since: Sent | undefined) {
  if (sequence === undefined) return null;
  if (sequence === "any" || (sequence === "running" && !since)) return last.sequence ?? 1;
  return (since && (sequence === "running" || since.date === date) ? (since.sequence ?? 0) : 0) + 1;
}

/**
 * Takes versions in order of key, each with its load's id last. One from `sinceLoadId` or before has ended since: the
 * next either replaces it, or it was deleted.
 */
export async function* netChanges(
  batches: AsyncIterable<Cell[][]>,
  keyAt: number[],
  sinceLoadId: number,
): AsyncGenerator<[Change, Cell[]][]> {
  let ended: Cell[] | null = null;
  for await (const rows of batches) {
    const changes: [Change, Cell[]][] = [];
    for (const row of rows) {
      const isReplaced = ended !== null && keyAt.every((at) => ended![at] === row[at]);
      if (ended && !isReplaced) changes.push(["D", ended]);
      ended = Number(row.at(-1)) <= sinceLoadId ? row : null;
      if (!ended) changes.push([isReplaced ? "U" : "I", row]);
    }
    yield changes;
  }
  if (ended) yield [["D", ended]];
}

/** A column and value that the spec's own `deleteWhen` takes for a deletion, where it hangs on one column. */
export function ownDeletionMark(spec: EntitySpec, date: IsoDate): { sqlName: string; cell: Cell } | null {
  const text = spec.deleteWhen;
  if (text === undefined) return null;
  const [column, ...others] = new Set(usesOf(spec, (scope) => compileCondition(text, scope)).columns);
  if (!column || others.length > 0 || spec.key.includes(column.sqlName)) return null;
  let tried: Value = null;
  const isDeleted = compileCondition(
    text,
    expressionScope(spec, { column: () => () => tried, lookup: () => () => null }),
  );
  const literals = [...text.matchAll(/'((?:[^']|'')+)'|-?[\d.]+/g)].map(
    ([all, inner]) => inner?.replaceAll("''", "'") ?? all,
  );
  const parse = valueParser({ ...column, format: undefined, decimalMark: ".", impliedDecimals: false });
  for (const value of [...[...literals, "1", "0", date].map(parse), null]) {
    if (value instanceof Refusal) continue;
    tried = value;
    if (isDeleted(0)) return { sqlName: column.sqlName, cell: canonicalText(column, value) };
  }
  return null;
}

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
import type { Load } from "../warehouse/loads.js";

export type Change = "I" | "U" | "D";

/**
 * The date after which changes are owed: that of the receiver's last export whose load still stands. A new receiver
 * gets the last load's. `loads` are those in force up to the export's date, oldest first.
 */
export function owedSince(home: Home, receiver: string, loads: Load[], date: IsoDate): IsoDate {
  const last = loads.at(-1)!;
  const inForce = new Set(loads.map((load) => load.id));
  const sent = changesSent(home, last, receiver, date);
  const standing = sent.find((record) => inForce.has(record.loadId));
  if (standing) return standing.date;
  if (sent.length > 0) return addDays(sent.map((record) => record.from).sort()[0]!, -1);
  if (last.date < date) return addDays(date, -1);
  // A range may overlap what was loaded before, but its rows all take effect on its last date.
  const before = loads.at(-2)?.date ?? "";
  return [before, addDays(last.from, -1)].sort()[1]!;
}

/**
 * Takes versions in order of key, each with the date it took effect last. One from before `since` has ended since:
 * the next either replaces it, or it was deleted.
 */
export async function* netChanges(
  batches: AsyncIterable<Cell[][]>,
  keyAt: number[],
  since: IsoDate,
): AsyncGenerator<[Change, Cell[]][]> {
  let ended: Cell[] | null = null;
  for await (const rows of batches) {
    const changes: [Change, Cell[]][] = [];
    for (const row of rows) {
      const isReplaced = ended !== null && keyAt.every((at) => ended![at] === row[at]);
      if (ended && !isReplaced) changes.push(["D", ended]);
      ended = row.at(-1)! <= since ? row : null;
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

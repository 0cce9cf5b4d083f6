// The rules for rows that have old values: a column is damaged, or has changed in most rows, as it never did before.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { DAMAGES, type ColumnChanges, type Damage, type Profile } from "../../values/profile.js";
import { number } from "../../values/words.js";
import { couldShow, growthOf } from "./damage.js";
import {
  CAUSES,
  MANY_ROWS,
  MASS_CHANGE,
  MOST_EXAMPLES,
  QUESTIONS,
  roughly,
  shown,
  timesInWords,
  type Finding,
} from "./finding.js";
import { FEWEST_ROWS, type Change, type Measured, type Row } from "./sample.js";
import { isMonthStart } from "./seasons.js";
import { median, shareOf, sum } from "./statistics.js";

/** A change is nothing new if an earlier load had this much of its share. */
const PRECEDENT = 1 / 3;
/** Fewer rows than this are chance, in a sample or in an earlier load. */
const FEWEST_SEEN = 3;

/**
 * `stored` are some of the feed's current rows. Without them, damage is taken to be in every row that could show it, so
 * there may be findings that they would dispel.
 */
export function changedColumn(file: Measured, at: number, past: Profile[], stored: Row[] | null): Finding | null {
  const column = file.spec.columns[at]!;
  const { matched, changes } = file.profile;
  const counts = changes[column.sqlName];
  if (!counts) return null;
  const countsIn = (profile: Profile, kind: keyof ColumnChanges) => profile.changes[column.sqlName]?.[kind] ?? 0;

  function isNew(kind: keyof ColumnChanges): boolean {
    const isLike = (count: number, of: number) =>
      count >= FEWEST_SEEN && count / of >= (PRECEDENT * counts![kind]!) / matched;
    const inAll = isLike(sum(past.map((each) => countsIn(each, kind))), sum(past.map((each) => each.matched)));
    return !inAll && !past.some((each) => isLike(countsIn(each, kind), each.matched));
  }

  const usual = median(past.map((each) => countsIn(each, "changed")));
  const where = usual < 1 ? "it seldom does" : `about ${roughly(usual)} ${usual < 1.5 ? "does" : "do"}`;
  const changedIn = `${column.name} changed ${inRows(file, counts.changed!)}, where ${where}.`;

  for (const damage of DAMAGES) {
    const count = counts[damage] ?? 0;
    if (count < FEWEST_ROWS || !isNew(damage)) continue;
    const damaged = file.changes[at]!.filter((change) => change.damage === damage);
    const exposed = exposedRows(file, at, damage, damaged, stored);
    const told = damaged.length >= FEWEST_SEEN && 2 * count > exposed && explain(file, at, damage, damaged);
    if (!told) continue;
    // A column that was filled only lately, as for a month's end, may well be cleared again.
    const filledLately = sum(past.map((each) => countsIn(each, "filled") - countsIn(each, "emptied")));
    const mayBeHonest = told.mayBeHonest || (damage === "emptied" && 2 * filledLately >= count);
    const opening = 2 * usual < counts.changed! ? changedIn : `${column.name} looks damaged ${inRows(file, count)}.`;
    return {
      column: column.name,
      cause: CAUSES[damage],
      sentence: `${opening} ${told.what}: ${QUESTIONS[damage]}`,
      examples: examplesOf(file, at, damaged),
      isDamage: exposed >= MANY_ROWS && !mayBeHonest,
    };
  }
  if (counts.changed! < MANY_ROWS || 2 * counts.changed! <= matched || !isNew("changed")) return null;
  const examples = examplesOf(file, at, file.changes[at]!);
  return { column: column.name, cause: MASS_CHANGE, sentence: changedIn, examples, isDamage: false };
}

function inRows({ compared, counts, profile: { matched } }: Measured, count: number): string {
  const isExact = compared === counts.updated || count === matched;
  return `in ${isExact ? number(count) : `about ${roughly(count)}`} of ${number(matched)} rows`;
}

/** How many of the file's matched rows could show this damage. */
function exposedRows(file: Measured, at: number, damage: Damage, damaged: Change[], stored: Row[] | null): number {
  const { spec, counts, rows, compared, profile } = file;
  const couldShowIn = (row: Row) => couldShow(damage, spec.columns[at]!, row[at]!);
  const exposed = new Set([...rows.filter(({ was }) => was && couldShowIn(was)), ...damaged.map(({ row }) => row)]);
  const ofUpdated = Math.round((exposed.size * counts.updated) / compared);
  // The unchanged rows are not in the sample, but they are as the stored ones are.
  return stored?.length && counts.unchanged > 0
    ? Math.max(ofUpdated, shareOf(stored, couldShowIn) * profile.matched)
    : ofUpdated;
}

/** Null where the rows do not agree on one story. */
function explain(file: Measured, at: number, damage: Damage, damaged: Change[]) {
  const told = (what: string, mayBeHonest = false) => ({ what, mayBeHonest });
  switch (damage) {
    case "swapped": {
      const other = median(damaged.map((change) => change.other!));
      if (shareOf(damaged, (change) => change.other === other) <= 0.5) return null;
      return told(`Its new values are ${file.spec.columns[other]!.name}'s old ones`);
    }
    case "scaled": {
      const growths = damaged.map(({ row }) => growthOf(row.was![at]!, row.now[at]!));
      const power = Math.round(median(growths));
      if (power === 0 || Math.abs(median(growths) - power) > 0.18) return null;
      const isExact = shareOf(growths, (growth) => Math.abs(growth - power) < 0.005) > 0.5;
      const what = `Its new values are ${isExact ? "" : "about "}${timesInWords(power)} the old ones`;
      // A running total starts again with its month, quarter or year.
      return told(what, !isExact && power < 0 && isMonthStart(file.date));
    }
    case "emptied":
      return told("Its values are gone");
    case "exchanged":
      return told("Its new dates are the old ones with day and month exchanged");
    case "unpadded":
      return told("Its values have lost their leading zeros");
    case "garbled":
      return told("Its letters are garbled");
  }
}

function keyOfRow({ spec }: Measured, row: Row): string {
  const isKey = ({ sqlName }: ColumnSpec) => spec.key.includes(sqlName);
  return spec.columns.flatMap((column, at) => (isKey(column) ? `${column.name} ${shown(row[at]!)}` : [])).join(", ");
}

function examplesOf(file: Measured, at: number, changes: Change[]): string[] {
  return changes
    .slice(0, MOST_EXAMPLES)
    .map(({ row: { was, now } }) => `${shown(was![at]!)} became ${shown(now[at]!)} for ${keyOfRow(file, now)}`);
}

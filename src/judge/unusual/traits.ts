// What a column's values are like as a whole, by which rows that have no old values are compared with earlier files.
import { isNumeric, type IsoDate } from "../../values/column-type.js";
import { dayNumber } from "../../values/dates.js";
import type { Traits } from "../../values/profile.js";
import { isAccented, isDated, isEmpty, isPadded, looksGarbled, type DamagedColumn } from "./damage.js";
import { mean, shareOf } from "./statistics.js";

/** The mean of fewer values would be unsteady, and might give one of them away. */
export const FEWEST_VALUES = 10;
const RECENT_DAYS = 7;

const daysApart = (value: string, date: IsoDate) => Math.abs(dayNumber(value) - dayNumber(date));
export const isRecent = (value: string, date: IsoDate): boolean => daysApart(value, date) <= RECENT_DAYS;

/** The traits of the column at one place in these rows. */
export function traitsOf(columns: DamagedColumn[], at: number, rows: (string | null)[][], date: IsoDate): Traits {
  const column = columns[at]!;
  const cells = rows.map((row) => row[at]!);
  const values = cells.filter((cell): cell is string => !isEmpty(column, cell));
  const half = values.length >> 1;
  const traits: Traits = {
    filled: values.length / cells.length,
    ...(values.length >= FEWEST_VALUES && {
      varied: shareOf(values.slice(0, half), (value, place) => value !== values[place + half]),
      ...traitsOfType(column, values, date),
      ...(columns[at + 1]?.type === column.type && orderOf(column, rows, at)),
    }),
  };
  for (const name of Object.keys(traits) as (keyof Traits)[]) traits[name] = Math.round(100 * traits[name]!) / 100;
  return traits;
}

function orderOf(column: DamagedColumn, rows: (string | null)[][], at: number): Partial<Traits> {
  if (!isNumeric(column.type) && !isDated(column)) return {};
  const sizeOf = (value: string) => (isDated(column) ? value : Number(value));
  const pairs = rows.flatMap(({ [at]: own, [at + 1]: next }) =>
    own && next ? [[sizeOf(own), sizeOf(next)] as const] : [],
  );
  const differing = pairs.filter(([own, next]) => own !== next);
  return differing.length < FEWEST_VALUES ? {} : { greater: shareOf(differing, ([own, next]) => own > next) };
}

function traitsOfType(column: DamagedColumn, values: string[], date: IsoDate): Partial<Traits> {
  if (isNumeric(column.type)) {
    const powers = values.map((value) => Math.log10(Math.abs(Number(value)))).filter(Number.isFinite);
    // Kept coarse, since every row may hold the same number.
    return powers.length < FEWEST_VALUES ? {} : { magnitude: Math.round(10 * mean(powers)) / 10 };
  }
  if (isDated(column)) {
    return {
      magnitude: Math.round(10 * mean(values.map((value) => Math.log10(1 + daysApart(value, date))))) / 10,
      recent: shareOf(values, (value) => isRecent(value, date)),
    };
  }
  if (column.type !== "text") return {};
  return {
    length: mean(values.map(({ length }) => length)),
    digits: mean(values.map((value) => value.replace(/\D+/g, "").length / value.length)),
    padded: shareOf(values, isPadded),
    accented: shareOf(values, isAccented),
    garbled: shareOf(values, looksGarbled),
  };
}

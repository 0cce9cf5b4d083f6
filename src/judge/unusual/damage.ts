// The known kinds of damage, as they show in one value. Values are canonical text.
import { isNumeric, type ColumnType } from "../../values/column-type.js";
import type { Damage } from "../../values/profile.js";

export const isDated = ({ type }: ColumnType): boolean => type === "date" || type === "timestamp";

export const isPadded = (text: string): boolean => /^0\d/.test(text);

const BEYOND_ASCII = /[\u0080-\uffff]/;
export const isAccented = (text: string): boolean => BEYOND_ASCII.test(text);

/** How windows-1252 shows the bytes that continue a letter in UTF-8. */
const CONTINUATION = "[\\u0080-\\u00bf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]";
const GARBLED = new RegExp(`\\ufffd|[Â-ß]${CONTINUATION}|[à-ï]${CONTINUATION}{2}|[A-Za-z]\\?[A-Za-z]|\\?\\?`);

/** `MÃ¼ller`, `M?ller`, or the replacement character. */
export const looksGarbled = (text: string): boolean => GARBLED.test(text);

const asciiOf = (text: string) => text.replace(/[?\u0080-\uffff]/g, "");

function isGarbledFrom(was: string, now: string): boolean {
  if (looksGarbled(was)) return false;
  return looksGarbled(now) || (isAccented(was) && /[A-Za-z]/.test(was) && asciiOf(was) === asciiOf(now));
}

/** A date or timestamp with its day and month exchanged, or null where that gives the same or no date. */
export function exchangedDate(text: string): string | null {
  const [month, day] = [text.slice(5, 7), text.slice(8, 10)];
  return day > "12" || day === month ? null : `${text.slice(0, 5)}${day}-${month}${text.slice(10)}`;
}

/** The power of ten by which a number grew. It is NaN if either is zero, or the sign changed. */
export function growthOf(was: string, now: string): number {
  const growth = Math.log10(Number(now) / Number(was));
  return Number.isFinite(growth) ? growth : NaN;
}

/** Numbers that move daily are scaled only roughly. A factor of ten comes about honestly, so it must be close. */
function isScaled(growth: number): boolean {
  return Math.abs(growth) >= 1.5 || Math.abs(Math.abs(growth) - 1) < 0.05;
}

/** A column as its spec has it. An empty field gives its `default`. */
export type DamagedColumn = ColumnType & { default?: string };

export const isEmpty = (column: DamagedColumn, value: string | null): boolean =>
  value === null || value === column.default;

/** The damage that one column's change looks like. A swap takes two columns, and is not found here. */
export function damageOf(column: DamagedColumn, was: string | null, now: string | null): Damage | null {
  if (isEmpty(column, now)) return isEmpty(column, was) ? null : "emptied";
  if (was === null || now === null) return null;
  if (isDated(column)) return exchangedDate(was) === now ? "exchanged" : null;
  if (isNumeric(column.type)) return isScaled(growthOf(was, now)) ? "scaled" : null;
  if (column.type !== "text") return null;
  if (isPadded(was) && was.replace(/^0+(?=\d)/, "") === now) return "unpadded";
  return isGarbledFrom(was, now) ? "garbled" : null;
}

/** Whether this damage would show in a value. Only a postcode that starts with a zero can lose it. */
export function couldShow(damage: Damage, column: DamagedColumn, value: string | null): boolean {
  if (isEmpty(column, value)) return false;
  if (damage === "exchanged") return exchangedDate(value!) !== null;
  if (damage === "scaled") return Number(value) !== 0;
  if (damage === "unpadded") return isPadded(value!);
  return damage !== "garbled" || isAccented(value!);
}

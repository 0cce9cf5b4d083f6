// Readers of the values that options and arguments take.
import { InvalidArgumentError } from "commander";
import type { IsoDate } from "../values/column-type.js";
import { isoDate, isRealDate } from "../values/dates.js";

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

/** Spelt as in a manifest. */
export function dateArgument(text: string): IsoDate {
  const [, year = 0, , month = 0, day = 0] = /^(\d{4})(-?)(\d\d)\2(\d\d)$/.exec(text.trim())?.map(Number) ?? [];
  if (!isRealDate(year, month, day)) throw new InvalidArgumentError("Give a date such as 2027-01-31.");
  return isoDate(year, month, day);
}

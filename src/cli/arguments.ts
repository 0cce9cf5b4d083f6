// Readers of the values that options and arguments take.
import { InvalidArgumentError } from "commander";
import type { IsoDate } from "../values/column-type.js";
import { parseIsoDate } from "../values/dates.js";

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

/** Spelt as in a manifest. */
export function dateArgument(text: string): IsoDate {
  const date = parseIsoDate(text);
  if (!date) throw new InvalidArgumentError("Give a date such as 2027-01-31.");
  return date;
}

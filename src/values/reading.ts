import type { ColumnType, IsoDate } from "./column-type.js";

export type Storage = "zoned" | "packed" | "binary";

/** A column's type, and the settings that say how files spell its values. */
export interface SpeltColumn extends ColumnType {
  format?: string;
  zone?: string;
  /** The first of the hundred years that a two-digit year can mean. */
  pivot?: number;
  /** The column's own, else the spec's. */
  decimalMark?: "." | ",";
  /** Whether the last `scale` digits of a number without a mark are its decimals. */
  impliedDecimals?: boolean;
  /** How a mainframe keeps the digits. */
  stored?: Storage;
  /** What to do with more decimals than the column keeps. Left out, they are refused. */
  extraDigits?: "round" | "cut";
}

/** When the clocks go back, they show the same times twice. */
export type Occurrence = "first" | "second";

/** Checks for values that can be read, but perhaps not as their sender meant them. */
export interface DoubtChecks {
  /** A date with a two-digit year is refused after this one. */
  shortYearsUntil?: IsoDate;
  /** Refuses a number that has leading zeros and no decimal mark. */
  refusesZeroPadded?: boolean;
  /** Hears of each instant that the column's `zone` turns into a time that its clocks show twice. */
  onRepeatedTime?(occurrence: Occurrence): void;
}

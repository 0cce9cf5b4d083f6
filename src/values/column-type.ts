export type TypeName = "text" | "integer" | "decimal" | "float" | "date" | "time" | "timestamp" | "boolean";

export interface ColumnType {
  type: TypeName;
  /** Text: the most characters. */
  length?: number;
  /** Always set for a decimal. */
  precision?: number;
  /** Always set for a decimal. */
  scale?: number;
}

/**
 * A typed value. An integer is a bigint, and so is a decimal, scaled by its type (1.50 at scale 2 is `150n`).
 * A float is a finite number, and never -0. A date is `YYYY-MM-DD`. A time is `HH:mm:ss`, then `.ffffff` unless that is
 * zero. A timestamp is a date, a space and a time.
 */
export type Value = string | bigint | number | boolean | null;

export const isNumeric = (type: string): boolean => type === "integer" || type === "decimal" || type === "float";

/** `YYYY-MM-DD`, which sorts as text in date order. */
export type IsoDate = string;

/** A double keeps any number of up to this many digits. */
export const DOUBLE_DIGITS = 15;
/** The greatest power of ten that a double holds exactly. */
export const EXACT_POWER = 22;
export const POWERS_OF_TEN = Float64Array.from({ length: 39 }, (_, i) => Number(`1e${i}`));

export function isWideDecimal(column: { type: string; precision?: number }): boolean {
  return column.type === "decimal" && (column.precision ?? DOUBLE_DIGITS) > DOUBLE_DIGITS;
}

import { DOUBLE_DIGITS, type ColumnType } from "./column-type.js";

export const MAX_PRECISION = 38;

/** The least and greatest scaled value that an integer or decimal column holds. */
export function numberRange(column: ColumnType): { least: bigint; greatest: bigint } {
  if (column.type === "integer") return { least: -(2n ** 63n), greatest: 2n ** 63n - 1n };
  const greatest = 10n ** BigInt(column.precision ?? DOUBLE_DIGITS) - 1n;
  return { least: -greatest, greatest };
}

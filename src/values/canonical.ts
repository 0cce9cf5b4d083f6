// A value's one spelling, in which it crosses to databases, threads and exported files.
import type { ColumnType, Value } from "./column-type.js";

export function scaledText(units: bigint, scale: number): string {
  if (scale === 0) return units.toString();
  const digits = (units < 0n ? -units : units).toString().padStart(scale + 1, "0");
  return `${units < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function canonicalText(column: ColumnType, value: Value): string | null {
  if (value === null) return null;
  return typeof value === "bigint" ? scaledText(value, column.scale ?? 0) : String(value);
}

/** Reads canonical text, and a database's looser spelling of it: `1` for true, other numbers of trailing zeros. */
export function fromCanonical(column: ColumnType, text: string | null): Value {
  if (text === null) return null;
  switch (column.type) {
    case "integer":
    case "decimal": {
      const scale = column.scale ?? 0;
      const point = text.indexOf(".");
      if (point < 0 && scale === 0) return BigInt(text);
      const [whole, fraction] = point < 0 ? [text, ""] : [text.slice(0, point), text.slice(point + 1)];
      return BigInt(whole + fraction.padEnd(scale, "0").slice(0, scale));
    }
    case "boolean":
      return text === "true" || text === "1";
    case "float":
      return Number(text) || 0;
    case "time":
    case "timestamp": {
      const end = column.type === "time" ? 8 : 19;
      const fraction = text.slice(end + 1, end + 7).padEnd(6, "0");
      return fraction === "000000" ? text.slice(0, end) : `${text.slice(0, end)}.${fraction}`;
    }
    default:
      return text;
  }
}

const CENTS = Array.from({ length: 100 }, (_, cents) => String(cents / 100).slice(1));

/** A double's shortest digits, never with an exponent. */
export function doubleText(value: number): string {
  // Most are money, and spelling an integer takes a third of the time.
  const cents = Math.round(Math.abs(value) * 100);
  if (cents < 2 ** 31 && cents / 100 === Math.abs(value))
    return `${value < 0 ? "-" : ""}${(cents / 100) | 0}${CENTS[(cents | 0) % 100]}`;
  const text = String(value);
  return text.includes("e") ? value.toLocaleString("en", { useGrouping: false, maximumSignificantDigits: 21 }) : text;
}

/** The same for a stored cell that may have been changed by hand: SQLite lets anyone put text in a column of numbers. */
export function fromStored(column: ColumnType, cell: string | null): Value {
  if (column.type === "float" && !Number.isFinite(Number(cell))) return null;
  const isNumber = column.type === "integer" || column.type === "decimal";
  return isNumber && !/^-?\d+(\.\d+)?$/.test(cell ?? "") ? null : fromCanonical(column, cell);
}

import { isWideDecimal } from "../values/column-type.js";
import type { Dialect, TableColumn } from "./database.js";

/** The text column that keeps every digit of a wide decimal, where decimals are doubles. */
export function exactTwin(column: TableColumn): TableColumn {
  return { name: `${column.name}_exact`, type: "text", indexed: column.indexed };
}

/** The stored column to read and compare, so that no digit is lost. */
export function exactColumn(dialect: Dialect, column: TableColumn): TableColumn {
  return dialect.decimalsAreDoubles && isWideDecimal(column) ? exactTwin(column) : column;
}

import { raw, type Sql } from "sql-template-tag";
import type { Index } from "./database.js";
import { identifiers, quotedName } from "./identifiers.js";

/** Every engine spells an index alike. */
export function createIndex(
  { name, columns, unique, whereNull, whereNotNull }: Index,
  table: Sql,
  ifMissing = false,
): Sql {
  const parts = [
    `CREATE ${unique ? "UNIQUE " : ""}INDEX ${ifMissing ? "IF NOT EXISTS " : ""}${quotedName(name)} ON ${table.text} (${identifiers(columns).text})`,
    whereNull && `WHERE ${quotedName(whereNull)} IS NULL`,
    whereNotNull && `WHERE ${quotedName(whereNotNull)} IS NOT NULL`,
  ];
  return raw(parts.filter(Boolean).join(" "));
}

import { raw, type Sql } from "sql-template-tag";
import type { Index } from "./database.js";
import { identifiers, quoted } from "./identifiers.js";

/** Every engine spells an index alike. */
export function createIndex({ name, columns, unique, whereNull, whereNotNull }: Index, table: Sql): Sql {
  const parts = [
    `CREATE ${unique ? "UNIQUE " : ""}INDEX ${quoted(name)} ON ${table.text} (${identifiers(columns).text})`,
    whereNull && `WHERE ${quoted(whereNull)} IS NULL`,
    whereNotNull && `WHERE ${quoted(whereNotNull)} IS NOT NULL`,
  ];
  return raw(parts.filter(Boolean).join(" "));
}

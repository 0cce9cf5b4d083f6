import { join, raw, type Sql } from "sql-template-tag";

/** Double quotes work on every engine. */
export function quotedName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function identifier(name: string): Sql {
  return raw(quotedName(name));
}

export function identifiers(names: string[]): Sql {
  return join(names.map(identifier), ", ");
}

import sql, { type Sql } from "sql-template-tag";
import type { Database } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import { insertRows } from "./statements.js";
import type { TableDefinition } from "./table-definition.js";

/** Copies rows of one of the gateway's own tables between two databases, a batch at a time. */
export async function copyRows(from: Database, to: Database, definition: TableDefinition, where: Sql): Promise<void> {
  const names = definition.columns.map(({ name }) => name);
  const select = sql`select ${identifiers(names)} from ${from.dialect.table(definition.table)} where ${where}`;
  for await (const { rows } of from.stream(select)) {
    const named = rows.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at]!])));
    await insertRows(to, definition, named);
  }
}

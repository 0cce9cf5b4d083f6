// A table or view that is dropped and made again would lose the rights that a DBA gave on it, and those taken away.
import sql, { empty, raw, type Sql } from "sql-template-tag";
import type { Cell, Database, TableName } from "../db/database.js";
import { identifier } from "../db/identifiers.js";

type Right = Record<"verb" | "privilege" | "grantee", string> & Record<"column_name" | "grantable", Cell>;

/** The statements that give these tables today's rights once they have been made again with these columns. */
export async function sameRights(db: Database, tables: TableName[], columns: string[]): Promise<Sql[]> {
  const statements: Sql[] = [];
  for (const table of tables) {
    for (const query of db.dialect.rightsOn(table)) {
      for (const { verb, privilege, grantee, column_name: column, grantable } of await db.query<Right>(query)) {
        if (column !== null && !columns.includes(column)) continue;
        const what = sql`${raw(`${verb} ${privilege}`)}${column === null ? empty : sql` (${identifier(column)})`}`;
        const whom = sql`${raw(verb === "REVOKE" ? "FROM" : "TO")} ${identifier(grantee)}`;
        const onward = grantable === null ? empty : raw(" WITH GRANT OPTION");
        statements.push(sql`${what} ON ${db.dialect.table(table)} ${whom}${onward}`);
      }
    }
  }
  return statements;
}

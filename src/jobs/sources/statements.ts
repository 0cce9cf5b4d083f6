// A step's SQL or procedure as statements for one connection, with its parameters bound.
import sql, { empty, join, raw, type Sql } from "sql-template-tag";
import type { Cell, Database } from "../../db/database.js";
import { CURSOR_PARAMETER, type Command, type Connection, type Dates } from "../../spec/jobs/job-spec.js";
import { bind, parametersIn, statementsOf, withoutSchema } from "../../spec/jobs/sql-text.js";

/** What a job needs of a database. */
export type Session = Pick<Database, "stream" | "execute" | "begin" | "commit" | "close">;
type Reader = Pick<Session, "stream">;

/** Stands for an Oracle procedure's OUT cursor among a statement's values. */
export const OUT_CURSOR = Symbol("out cursor");

/** The run's dates, and those cells of a site's row that the command uses. */
export function parametersOf({ site, engine }: Connection, command: Command, dates: Dates): Record<string, string> {
  const used = "sql" in command ? parametersIn(command.sql, engine) : command.params;
  return { ...dates, ...Object.fromEntries([...(site?.fields ?? [])].filter(([name]) => used.includes(name))) };
}

/** A blank cell is NULL. */
function valueOf({ site }: Connection, dates: Dates, name: string): Cell {
  return Object.hasOwn(dates, name) ? dates[name as keyof Dates] : site?.fields.get(name) || null;
}

/** Where a server would read text as a date by its language settings, it is told how. */
function parameterOf(connection: Connection, dates: Dates, name: string): Sql {
  const value = valueOf(connection, dates, name);
  if (!Object.hasOwn(dates, name)) return sql`${value}`;
  if (connection.engine === "mssql") return sql`CAST(${value} AS date)`;
  return connection.engine === "oracle" ? sql`TO_DATE(${value}, 'YYYY-MM-DD')` : sql`${value}`;
}

export function boundStatements(connection: Connection, script: string, dates: Dates, writes = false): Sql[] {
  const { engine, url } = connection;
  // A writer has the ODS as its main file. Naming that `main` would make a view unreadable wherever it is attached.
  const text = writes && engine === "sqlite" && url === null ? withoutSchema(script, engine, "ods") : script;
  return statementsOf(text, engine).map((each) => bind(each, engine, (name) => parameterOf(connection, dates, name)));
}

export async function statementsFor(
  reader: Reader,
  connection: Connection,
  command: Command,
  dates: Dates,
  writes = false,
): Promise<Sql[]> {
  if ("sql" in command) return boundStatements(connection, command.sql, dates, writes);
  const { engine } = connection;
  const isCursor = (name: string) => name === CURSOR_PARAMETER && !connection.site?.fields.has(name);
  const names = command.params.filter((name) => isCursor(name) || valueOf(connection, dates, name) !== null);
  const cursor = engine === "oracle" ? sql`${OUT_CURSOR}` : raw("NULL");
  const values = names.map((name) => (isCursor(name) ? cursor : parameterOf(connection, dates, name)));
  const list = (items: Sql[]) => (items.length > 0 ? join(items, ", ") : empty);
  // The spec allows nothing here but a name.
  const procedure = raw(command.procedure);

  if (engine === "oracle") return [sql`BEGIN ${procedure}(${list(values)}); END;`];
  if (engine === "mssql") {
    // EXEC takes variables, not expressions.
    const variables = names.map((_, index) => raw(`@argument${index}`));
    const typeOf = (index: number) => raw(Object.hasOwn(dates, names[index]!) ? "date" : "nvarchar(4000)");
    const declared = values.map((value, index) => sql`DECLARE ${variables[index]} ${typeOf(index)} = ${value}; `);
    return [join([...declared, sql`EXEC ${procedure} ${list(variables)}`], "")];
  }
  const call = sql`${procedure}(${list(values)})`;
  return [(await isPostgresProcedure(reader, command.procedure)) ? sql`CALL ${call}` : sql`SELECT * FROM ${call}`];
}

/** What others call a procedure is, on PostgreSQL, either that or a function. */
async function isPostgresProcedure(reader: Reader, name: string): Promise<boolean> {
  const found = sql`
    SELECT 1 FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace, parse_ident(${name}) AS parts
    WHERE p.prokind = 'p' AND (parts = ARRAY[n.nspname::text, p.proname::text]
      OR parts = ARRAY[p.proname::text] AND pg_function_is_visible(p.oid))`;
  return (await firstRow(reader, found)) !== null;
}

export async function firstRow(reader: Reader, statement: Sql): Promise<{ names: string[]; cells: Cell[] } | null> {
  for await (const { columns, rows } of reader.stream(statement)) {
    if (rows[0]) return { names: columns.map(({ name }) => name), cells: rows[0] };
  }
  return null;
}

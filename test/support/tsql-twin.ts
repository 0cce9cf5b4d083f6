// Takes the place of the PostgreSQL driver in the built command. Every statement is made in both dialects at once:
// PostgreSQL runs its own, and the T-SQL is written to a file, a JSON string a line, for Microsoft's parser.
import { appendFileSync } from "node:fs";
import sql, { empty, raw, Sql } from "sql-template-tag";
import type { Access, Database, Dialect, ServerConfig } from "../../src/db/database.js";
import { mssqlDialect } from "../../src/db/mssql/dialect.js";
import { assertOnlyReads } from "../../src/db/mssql/statement-text.js";
import { connectPostgres as connectReally } from "../../src/db/postgres/connect.js";

const [POSTGRES, TSQL, BOTH] = ["\ue000", "\ue001", "\ue002"];

/** The statement as one of the two engines would get it. */
function sideOf(side: string, statement: Sql): Sql {
  const [strings, values] = [[""], [] as unknown[]];
  const within = [] as string[];
  const keeps = () => within.every((mark) => mark === side);
  statement.strings.forEach((text, i) => {
    for (const part of text.split(/([\ue000-\ue002])/)) {
      if (part === TSQL || part === BOTH) within.pop();
      if (part === POSTGRES || part === TSQL) within.push(part);
      else if (part !== BOTH && keeps()) strings[strings.length - 1] += part;
    }
    if (i < statement.values.length && keeps()) strings.splice(values.push(statement.values[i]), 0, "");
  });
  return new Sql(strings, values);
}

function twinOf(postgres: any, tsql: any): any {
  if (typeof postgres === "function") return (...args: unknown[]) => twinOf(postgres(...args), tsql(...args));
  if (Array.isArray(postgres))
    return (postgres.length > tsql.length ? postgres : tsql).map((_: Sql, i: number) =>
      twinOf(postgres[i] ?? empty, tsql[i] ?? empty),
    );
  return postgres instanceof Sql ? sql`${raw(POSTGRES)}${postgres}${raw(TSQL)}${tsql}${raw(BOTH)}` : postgres;
}

export async function connectPostgres(config: ServerConfig, access: Access): Promise<Database> {
  const real = await connectReally(config, access);
  const tsql = mssqlDialect(config, { keyCollation: " COLLATE Latin1_General_100_BIN2", isBabelfish: false });
  const keys = Object.keys(real.dialect) as (keyof Dialect)[];
  const dialect = Object.fromEntries(keys.map((key) => [key, twinOf(real.dialect[key], tsql[key])])) as Dialect;

  function noted(statement: Sql, start = ""): Sql {
    const text = start + sideOf(TSQL, statement).strings.reduce((text, part, i) => `${text}@p${i}${part}`);
    if (access === "read") assertOnlyReads(text);
    // Column types are plain text, compared with the stored ones, so they stay PostgreSQL's. The driver's tests have the rest.
    appendFileSync(process.env.TSQL_FILE!, `${JSON.stringify(text.replaceAll(' COLLATE "C"', ""))}\n`);
    return sideOf(POSTGRES, statement);
  }

  return {
    ...real,
    dialect,
    query: (statement) => real.query(noted(statement)),
    execute: (statement) => real.execute(noted(statement)),
    stream: (statement) => real.stream(noted(statement)),
    readBinaries: (column, from, take) => real.readBinaries(column, noted(from, `SELECT ${column} FROM `), take),
  };
}

// What the target remembers of a load's lines.
import sql, { raw, type Sql } from "sql-template-tag";
import type { Database, Dialect } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import { problem, type Problem, type ProblemCode, type ProblemGroup } from "../values/problem.js";
import { ofSource } from "./layout.js";
import type { Load } from "./loads.js";
import { REJECTS } from "./own-tables.js";

const LINES_PER_LOAD = raw(String(2 ** 32));

/** One number for a version's load and line, which SQLite makes its row id. `table` is the name that the query uses. */
export function rowIdIn(table?: string): Sql {
  const prefix = raw(table ? `${table}.` : "");
  return sql`${prefix}_load_id * ${LINES_PER_LOAD} + ${prefix}_line`;
}

/** The condition that the stored version `t` has the load and line of `s`. */
export function sameVersion({ rowIdColumn }: Dialect): Sql {
  return rowIdColumn
    ? sql`t.${identifier(rowIdColumn)} = ${rowIdIn("s")}`
    : sql`t._load_id = s._load_id and t._line = s._line`;
}

export const firstRowIdOf = (loadId: number) => sql`${loadId} * ${LINES_PER_LOAD}`;

/**
 * The condition that a stored version came from one of these loads, which follow each other in their feed. A server
 * finds the current ones by an index, and reads the whole table for any others.
 */
export function ofLoads({ rowIdColumn }: Dialect, loads: Pick<Load, "id" | "source">[]): Sql {
  const [first, last] = [loads[0]!, loads.at(-1)!];
  const range = rowIdColumn
    ? sql`${identifier(rowIdColumn)} between ${firstRowIdOf(first.id)} and ${firstRowIdOf(last.id + 1)} - 1`
    : sql`_load_id between ${first.id} and ${last.id}`;
  return sql`${range} and ${ofSource(first.source)}`;
}

async function* linesOf(db: Database, statement: Sql): AsyncGenerator<number[]> {
  for await (const { rows } of db.stream(statement)) yield rows.map(([line]) => Number(line));
}

export function rejectedLines(db: Database, loadId: number) {
  return linesOf(
    db,
    sql`select "line" from ${db.dialect.table(REJECTS.table)} where load_id = ${loadId} and "level" = 'reject'`,
  );
}

/** A load's first problems, and the counts of all of them. */
export async function recordedProblems(
  db: Database,
  loadId: number,
  most: number,
): Promise<{ problems: Problem[]; groups: ProblemGroup[] }> {
  type Row = { code: ProblemCode; column_name: string | null; level: "reject" | "warn" } & Record<
    "line" | "message" | "n",
    string
  >;
  const from = sql`${db.dialect.table(REJECTS.table)} where load_id = ${loadId}`;
  const kind = sql`code, column_name, "level"`;
  const listed = await db.query<Row>(
    sql`select ${kind}, "line", message from ${from} order by "line" ${db.dialect.limit(most)}`,
  );
  const counted = await db.query<Row>(sql`select ${kind}, count(*) as n from ${from} group by ${kind}`);
  return {
    problems: listed.map(({ code, message, line, column_name: column, level }) =>
      problem(code, message, { line: Number(line), column, ...(level === "warn" && { level }) }),
    ),
    groups: counted.map(({ code, column_name: column, level, n }) => ({
      code,
      column,
      cause: null,
      level,
      count: Number(n),
    })),
  };
}

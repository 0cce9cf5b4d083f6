// Reads an entity's stored versions by value, for exports and audits.
import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Cell, Database, Dialect } from "../db/database.js";
import { exactColumn } from "../db/exact-column.js";
import { identifier } from "../db/identifiers.js";
import { valueColumns, type EntitySpec, type NamedColumn } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { dateValue, exactKey, isCurrent, ofSource, tableColumn, validFrom, versionsTable } from "./layout.js";

/** These columns of `t`, a table in the shape of `shape`, with every digit. One that the table lacks is NULL. */
export function storedCells(dialect: Dialect, shape: EntitySpec, columns: NamedColumn[]): Sql[] {
  const stored = [...valueColumns(shape), ...(shape.id ? [shape.id] : [])];
  return columns.map(({ sqlName }) => {
    const column = stored.find((candidate) => candidate.sqlName === sqlName);
    return column ? sql`t.${identifier(exactColumn(dialect, tableColumn(dialect, shape, column)).name)}` : raw("null");
  });
}

/** A SELECT list in which every cell has a name of its own. */
export function selectList(cells: Sql[]): Sql {
  return join(
    cells.map((cell, i) => sql`${cell} as ${raw(`c${i}`)}`),
    ", ",
  );
}

/** When a version of `t` took effect, and when it ended. */
export function validity(shape: EntitySpec): [from: Sql, to: Sql] {
  return [sql`t.${identifier(validFrom(shape))}`, raw(shape.mode === "append" ? "null" : "t._valid_to")];
}

export async function countCurrentRows(db: Database, shape: EntitySpec, { source }: Feed): Promise<number> {
  const [row] = await db.query<{ n: string }>(
    sql`select count(*) as n from ${db.dialect.table(versionsTable(shape))} where ${ofSource(source)} and ${isCurrent(shape)}`,
  );
  return Number(row!.n);
}

export interface RowsWanted {
  shape: EntitySpec;
  source: string | null;
  columns: NamedColumn[];
  date: IsoDate;
  /** Only the versions in force on one of this date and `date`, and not on the other. */
  since?: IsoDate;
}

/** A feed's versions in force on a date: the columns, then the date it took effect. By key, and older first. */
export async function* rowsOn(
  db: Database,
  { shape, source, columns, date, since }: RowsWanted,
): AsyncGenerator<Cell[][]> {
  const { dialect } = db;
  const [from, to] = validity(shape);
  const typed = (day: IsoDate) => dateValue(dialect, day);
  const isAppend = shape.mode === "append";
  const inForceOn = (day: IsoDate) =>
    sql`${from} <= ${typed(day)}${isAppend ? sql`` : sql` and (${to} is null or ${to} > ${typed(day)})`}`;
  const wanted = [since === undefined ? inForceOn(date) : sql`${inForceOn(date)} and ${from} > ${typed(since)}`];
  if (since !== undefined && !isAppend) wanted.push(sql`${inForceOn(since)} and ${to} <= ${typed(date)}`);
  const key = exactKey(dialect, shape).map(({ name }) => sql`t.${identifier(name)}`);
  const order = isAppend ? [from, raw("t._line")] : [...key, from];
  const statement = sql`select ${selectList([...storedCells(dialect, shape, columns), from])}
    from ${dialect.table(versionsTable(shape))} as t
    where ${ofSource(source)} and (${join(wanted, " or ")}) order by ${join(order, ", ")}`;
  for await (const { rows } of db.stream(statement)) yield rows;
}

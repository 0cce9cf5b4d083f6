// Reads an entity's stored versions by value, for exports and audits.
import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Cell, Database, Dialect } from "../db/database.js";
import { exactColumn } from "../db/exact-column.js";
import { identifier } from "../db/identifiers.js";
import { valueColumns, type EntitySpec, type NamedColumn } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { endedLaterThatDay, type VersionTest } from "./closings.js";
import { dateValue, exactKey, isCurrent, ofSource, tableColumn, validFrom, versionsTable } from "./layout.js";
import type { Load } from "./loads.js";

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

/** A feed as it stood after one of its loads. */
export interface Moment {
  /** 0 for the time before its first. */
  loadId: number;
  date: IsoDate;
  /** Set where its date has had more loads since. */
  endedLater?: VersionTest;
}

/** `loads` are the feed's in force, oldest first. */
export async function momentAfter(db: Database, loads: Load[], load: Load | undefined, date: IsoDate): Promise<Moment> {
  const isMidDate = load !== undefined && loads[loads.indexOf(load) + 1]?.date === load.date;
  return { loadId: load?.id ?? 0, date, ...(isMidDate && { endedLater: await endedLaterThatDay(db, load) }) };
}

export interface RowsWanted {
  shape: EntitySpec;
  source: string | null;
  columns: NamedColumn[];
  at: Moment;
  /** Only the versions in force at one of this moment and `at`, and not at the other. */
  since?: Moment;
}

/** A feed's versions in force at a moment: the columns, then `_load_id`. By key, and older first. */
export async function* rowsOn(
  db: Database,
  { shape, source, columns, at, since }: RowsWanted,
): AsyncGenerator<Cell[][]> {
  const { dialect } = db;
  const [, to] = validity(shape);
  const [loadId, line] = [raw("t._load_id"), raw("t._line")];
  const isAppend = shape.mode === "append";
  // Within a date this takes too many, and `isInForce` has the last word.
  const mayBeInForce = (moment: Moment) => {
    const lasts = sql`(${to} is null or ${to} ${raw(moment.endedLater ? ">=" : ">")} ${dateValue(dialect, moment.date)})`;
    return sql`${loadId} <= ${moment.loadId} and ${isAppend ? raw("1 = 1") : lasts}`;
  };
  const wanted = [since === undefined ? mayBeInForce(at) : sql`${mayBeInForce(at)} and ${loadId} > ${since.loadId}`];
  if (since !== undefined && !isAppend)
    wanted.push(sql`${mayBeInForce(since)} and ${to} <= ${dateValue(dialect, at.date)}`);
  const key = exactKey(dialect, shape).map(({ name }) => sql`t.${identifier(name)}`);
  const isMidDate = !isAppend && (at.endedLater ?? since?.endedLater) !== undefined;
  const statement = sql`select ${selectList([...storedCells(dialect, shape, columns), loadId, ...(isMidDate ? [line, to] : [])])}
    from ${dialect.table(versionsTable(shape))} as t
    where ${ofSource(source)} and (${join(wanted, " or ")}) order by ${join(isAppend ? [loadId, line] : [...key, loadId], ", ")}`;

  function isWanted(row: Cell[]): boolean {
    const lineage = [row.at(-3)!, ...row.splice(-2)];
    return isInForce(lineage, at) !== (since !== undefined && isInForce(lineage, since));
  }
  for await (const { rows } of db.stream(statement)) yield isMidDate ? rows.filter(isWanted) : rows;
}

function isInForce([loadId, line, to]: Cell[], moment: Moment): boolean {
  return Number(loadId) <= moment.loadId && (to === null || to! > moment.date || !!moment.endedLater?.(loadId!, line!));
}

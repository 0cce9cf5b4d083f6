// Some of a feed's stored rows, the same ones on every engine. This reads the whole table.
import sql, { raw } from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import type { EntitySpec, NamedColumn } from "../spec/entity-spec.js";
import { dateValue, ofSource, versionsTable } from "./layout.js";
import type { Load } from "./loads.js";
import { selectList, storedCells, validity } from "./stored-rows.js";

/** Lines are scattered over this many places, so that no pattern in a file's order can bias the sample. */
const PLACES = 65_521;

/** About `wanted` of the versions in force after a load, which must be the last of its date. */
export async function sampleVersions(
  db: Database,
  shape: EntitySpec,
  columns: NamedColumn[],
  { id, source, date, currentRows }: Load,
  wanted: number,
): Promise<Cell[][]> {
  const { dialect } = db;
  const [, to] = validity(shape);
  const rows = await db.query(
    sql`select ${selectList(storedCells(dialect, shape, columns))} from ${dialect.table(versionsTable(shape))} as t
      where ${ofSource(source)} and t._load_id <= ${id} and (${to} is null or ${to} > ${dateValue(dialect, date)})
      and (t._line * 40503) % ${raw(String(PLACES))} < ${Math.ceil((PLACES * wanted) / currentRows)}
      order by t._line, t._load_id ${dialect.limit(2 * wanted)}`,
  );
  return rows.map((row) => columns.map((_, at) => row[`c${at}`]!));
}

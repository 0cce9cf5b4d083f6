// The parts that a load came in, by which a row's line leads to its file.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { PartLines } from "../values/part-lines.js";
import type { Load } from "./loads.js";
import { PARTS } from "./own-tables.js";
import { insertRows } from "./statements.js";

export function recordParts(db: Database, loadId: number, parts: PartLines[]): Promise<void> {
  const rows = parts.map(({ file, linesBefore }, at) => ({
    load_id: loadId,
    part: at + 1,
    file,
    lines_before: linesBefore,
  }));
  return insertRows(db, PARTS, rows);
}

export async function partsOf(db: Database, { id, parts }: Pick<Load, "id" | "parts">): Promise<PartLines[]> {
  if (parts === null) return [];
  const rows = await db.query<Record<"file" | "lines_before", string>>(
    sql`select "file", lines_before from ${db.dialect.table(PARTS.table)} where load_id = ${id} order by part`,
  );
  return rows.map((row) => ({ file: row.file, linesBefore: Number(row.lines_before) }));
}

/** The same, asking once for each load. */
export function partsReader(db: Database): (load: Pick<Load, "id" | "parts">) => Promise<PartLines[]> {
  const known = new Map<number, Promise<PartLines[]>>();
  return (load) => known.get(load.id) ?? known.set(load.id, partsOf(db, load)).get(load.id)!;
}

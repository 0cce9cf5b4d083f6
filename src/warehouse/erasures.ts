// The target's record of what has been erased, and of the files that were rewritten for it.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { Erasure } from "../values/erasure.js";
import { ERASURES, REWRITES, utcNow } from "./own-tables.js";
import { insertRows } from "./statements.js";

type Decided = { who: string; reason: string | null };
type Recorded = Erasure & Decided & { id: string; at: string };

export async function erasureIds(db: Database): Promise<Set<string>> {
  const rows = await db.query<{ id: string }>(sql`select id from ${db.dialect.table(ERASURES.table)}`);
  return new Set(rows.map(({ id }) => id));
}

export async function readErasure(db: Database, id: string): Promise<Omit<Recorded, "at">> {
  const [row] = await db.query<Record<string, string>>(
    sql`select * from ${db.dialect.table(ERASURES.table)} where id = ${id}`,
  );
  const { entity, source = null, cells, who, reason = null } = row!;
  return { ...(JSON.parse(cells!) as Erasure), id, entity: entity!, source, who: who!, reason };
}

export function recordErasures(db: Database, erasures: Recorded[]): Promise<void> {
  const rows = erasures.map(({ id, entity, source, keyColumns, keys, columns, who, reason, at }) => ({
    ...{ id, entity, source, who, reason },
    cells: JSON.stringify({ keyColumns, keys, columns }),
    decided_at: at.replace("T", " ").slice(0, 23),
  }));
  return insertRows(db, ERASURES, rows);
}

/** It may be done twice. */
export async function recordRewrite(
  db: Database,
  { fileKey, oldDigest, newDigest }: { fileKey: string; oldDigest: string | null; newDigest: string },
  { who, reason }: Decided,
): Promise<void> {
  const table = db.dialect.table(REWRITES.table);
  await db.execute(sql`delete from ${table} where file_key = ${fileKey} and new_digest = ${newDigest}`);
  await insertRows(db, REWRITES, [
    { file_key: fileKey, old_digest: oldDigest, new_digest: newDigest, reason, who, rewritten_at: utcNow() },
  ]);
}

// A job's `sql` step on the target commits with its mark, so it takes effect exactly once whatever crashes when.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { JOB_MARKS, utcNow } from "./own-tables.js";

/** Adds the mark inside the step's transaction. False where an earlier try has committed it. */
export async function markStep(db: Database, runKey: string, step: number): Promise<boolean> {
  const table = db.dialect.table(JOB_MARKS.table);
  // The server may still be committing for a gateway that has died.
  await db.lock(`job ${runKey}`, "exclusive");
  const marks = await db.query(sql`select step from ${table} where run_key = ${runKey} and step = ${step}`);
  if (marks.length > 0) return false;
  const now = db.dialect.typed({ name: "done_at", type: "timestamp" }, utcNow());
  await db.execute(sql`insert into ${table} (run_key, step, done_at) values (${runKey}, ${step}, ${now})`);
  return true;
}

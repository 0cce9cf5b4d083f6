import type { Database } from "../../db/database.js";
import { withLock } from "../../home/locks.js";
import { openHomeTarget } from "../../intake/home-target.js";
import type { Connection, SqlStep } from "../../spec/jobs/job-spec.js";
import { markStep } from "../../warehouse/job-marks.js";
import { unreachable, withSession } from "../sources/session.js";
import { statementsFor, type Session } from "../sources/statements.js";
import type { Task } from "./task.js";

/** Returns how many rows it changed, or null where an earlier try turns out to have committed. */
export async function runSql({ home, run, step: number, dates }: Task, step: SqlStep, connection: Connection) {
  const use = { purpose: "changes", timeLimit: step.timeLimit } as const;
  async function execute(session: Session): Promise<number> {
    let rows = 0;
    for (const statement of await statementsFor(session, connection, step.command, dates, true)) {
      rows += await session.execute(statement);
    }
    return rows;
  }
  if (connection.url !== null) return withSession(home, connection, use, execute);

  // This makes the table of marks where it is missing, and refuses a target that is not the home's.
  await (await openHomeTarget(home).catch(unreachable)).close();
  const once = () =>
    withSession(home, connection, use, async (db) =>
      (await markStep(db as Database, run.key, number)) ? execute(db) : null,
    );
  // SQLite has one writer at a time, and a load would give up waiting for a long step.
  return connection.engine === "sqlite" ? withLock(home, "load", once) : once();
}

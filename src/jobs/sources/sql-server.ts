// Keeps a job's own T-SQL inside the step's transaction.
import { raw, type Sql } from "sql-template-tag";
import { isCommit } from "../../spec/jobs/sql-text.js";
import { StepFailure } from "../step-failure.js";
import { firstRow, type Session } from "./statements.js";

/**
 * Transactions nest by a count, and only the COMMIT that takes it to 0 commits. The step begins twice, so that one
 * COMMIT too many in a script commits nothing, and a ROLLBACK shows even if a BEGIN follows it.
 */
const OWN_DEPTH = 2;

const ENDED =
  "The SQL ended the step's transaction, with a ROLLBACK or with a COMMIT that has no BEGIN TRANSACTION. " +
  "Take that out, and use THROW to fail the step. Before you resume, see whether any of its changes were kept.";

export function withGuardedTransaction(session: Session): Session {
  let depth = OWN_DEPTH;

  async function checkNotEnded(): Promise<void> {
    depth = Number((await firstRow(session, raw("SELECT @@TRANCOUNT AS depth")))?.cells[0] ?? 0);
    if (depth < OWN_DEPTH) throw new StepFailure(ENDED);
  }

  function checkNoneOpen(): void {
    if (depth > OWN_DEPTH)
      throw new StepFailure("The SQL has a BEGIN TRANSACTION with no COMMIT, so it was rolled back. Add one.");
  }

  return {
    // A step on the target also takes a lock and writes its mark.
    ...session,
    async begin() {
      // The server's default, which users' procedures are written for. With ON, even an error that they catch would
      // doom the transaction. One that they do not catch still fails the step, and closing rolls it back.
      await session.execute(raw("SET XACT_ABORT OFF"));
      await session.begin();
      await session.execute(raw("BEGIN TRANSACTION"));
    },
    async execute(statement: Sql) {
      // As on other engines, a script may end in a COMMIT without having begun.
      if (depth === OWN_DEPTH && isCommit(statement.sql, "mssql")) return 0;
      const rows = await session.execute(statement);
      await checkNotEnded();
      return rows;
    },
    async *stream(statement) {
      yield* session.stream(statement);
      await checkNotEnded();
      checkNoneOpen();
    },
    async commit() {
      checkNoneOpen();
      await session.execute(raw("COMMIT TRANSACTION"));
      await session.commit();
    },
  };
}

// SQLite: the history commits first, and the import file just after it. A crash between the two is mended by the next pass.
import sql, { raw } from "sql-template-tag";
import { identifiers } from "../../db/identifiers.js";
import { borrowThread } from "../../system/threads.js";
import { messageOf } from "../../values/errors.js";
import { thresholds } from "../../values/thresholds.js";
import { versionsDefinition } from "../../warehouse/layout.js";
import { firstRowIdOf } from "../../warehouse/lines.js";
import { applyShape } from "../../warehouse/shape.js";
import { inTransaction } from "../../warehouse/statements.js";
import { storedColumns } from "../../warehouse/table-definition.js";
import type { Target } from "../../warehouse/target.js";
import { targetHistory, writeHistory } from "../history.js";
import { importRowsOf } from "../import-rows.js";
import { attachedHistory, importSession, importTransaction, type ImportTransaction } from "./sqlite-imports.js";
import type { Writer } from "./writer.js";

export function sqliteWriter(target: Target, folder: string): Writer {
  const { db } = target;
  const { dialect } = db;
  return {
    startDelivery(bytes) {
      let thread: ReturnType<typeof borrowThread<ImportTransaction>> | null = null;
      let imports: ImportTransaction | undefined;
      return {
        async write(load, shapePlan) {
          await applyShape(db, shapePlan);
          // SQLite holds up the thread that calls it, so a large import is written from one that the judge has done with.
          if (!imports && bytes > thresholds.threadBytes) thread = borrowThread<ImportTransaction>();
          imports ??= thread?.calls ?? importTransaction(target.imports);
          const writes = [imports.startImport(folder, importRowsOf(load)), writeHistory(targetHistory(db), load)];
          // Both must have ended before a failure of either rolls back, and closes the rows that the other is reading.
          await Promise.allSettled(writes);
          // If both have failed, the history's error is the one to report.
          await Promise.all(writes.toReversed());
        },
        async commit() {
          await db.commit();
          await imports!.commitImport().catch(importIsBehind);
        },
        end: async () => imports?.endImport().finally(thread?.giveBack),
      };
    },
    async copyVersions(scratch, spec, firstLoadId) {
      const { table, columns } = versionsDefinition(dialect, spec);
      const rowId = dialect.rowIdColumn!;
      const names = identifiers([...storedColumns(dialect, columns).map(({ name }) => name), rowId]);
      const versions = await attachedHistory(db, scratch.folder, spec);
      return db.execute(sql`insert or rollback into ${dialect.table(table)} (${names})
        select ${names} from ${versions} where ${raw(rowId)} >= ${firstRowIdOf(firstLoadId)}`);
    },
    async commitWithImports(write) {
      await db.commit();
      const imports = await target.imports();
      await inTransaction(imports, () => write(importSession(imports, folder))).catch(importIsBehind);
    },
  };
}

function importIsBehind(error: unknown): never {
  throw new Error(
    `The rows are in ods, but their import table could not be written. Each pass tries that again. ${messageOf(error)}`,
    { cause: error },
  );
}

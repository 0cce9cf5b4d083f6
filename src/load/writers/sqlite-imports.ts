// SQLite's import tables are in a file of their own, with a connection and a transaction of their own.
import { join } from "node:path";
import sql, { raw, type Sql } from "sql-template-tag";
import type { Database } from "../../db/database.js";
import { identifier } from "../../db/identifiers.js";
import { SQLITE_FILES } from "../../db/sqlite/connect.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { versionsTable } from "../../warehouse/layout.js";
import { shapeImportTable } from "../../warehouse/shape.js";
import { finishImport, startImport, type ImportRows, type ImportSession } from "../import-rows.js";

/**
 * An entity's history table in the `ods.db` of a folder, as another connection sees it. The file stays attached until
 * that connection's transaction ends. Drop no table meanwhile: SQLite would look for a missing one in this file too.
 */
export async function attachedHistory(db: Database, folder: string, spec: EntitySpec): Promise<Sql> {
  const attached = await db.query(raw("select 1 from pragma_database_list where name = 'gateway_history'"));
  if (attached.length === 0) await db.execute(sql`attach ${join(folder, SQLITE_FILES.ods)} as gateway_history`);
  return sql`gateway_history.${identifier(versionsTable(spec).name)}`;
}

export function importSession(db: Database, folder: string): ImportSession {
  return { db, historyOf: (spec) => attachedHistory(db, folder, spec) };
}

/** One delivery's import rows. The arguments of these calls are plain data, so they can be made from another thread. */
export function importTransaction(connect: (folder: string) => Promise<Database>) {
  const started: { session: ImportSession; rows: ImportRows; hasEveryRow: boolean }[] = [];
  let db: Database | undefined;
  return {
    /** Writes all that can be written of one load before the history has committed. */
    async startImport(folder: string, rows: ImportRows): Promise<void> {
      if (!db) {
        db = await connect(folder);
        await db.begin();
      }
      await shapeImportTable(db, rows.spec);
      started.push({ session: importSession(db, folder), rows, hasEveryRow: await startImport(db, rows) });
    },
    async commitImport(): Promise<void> {
      for (const { session, rows, hasEveryRow } of started) await finishImport(session, rows, hasEveryRow);
      await db!.commit();
    },
    /** Rolls back unless it has committed. */
    endImport: async (): Promise<void> => db?.rollback(),
  };
}

export type ImportTransaction = ReturnType<typeof importTransaction>;

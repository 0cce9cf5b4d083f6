// PostgreSQL, Citus and SQL Server: one connection, one transaction, and only statements that respect snapshots.
import sql, { raw } from "sql-template-tag";
import type { Database } from "../../db/database.js";
import { exactColumn } from "../../db/exact-column.js";
import { identifiers } from "../../db/identifiers.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { versionsDefinition, versionsTable } from "../../warehouse/layout.js";
import { firstRowIdOf } from "../../warehouse/lines.js";
import { applyShape, shapeImportTable } from "../../warehouse/shape.js";
import { targetHistory, writeHistory } from "../history.js";
import { importRowsOf, writeImport, type ImportSession } from "../import-rows.js";
import { packStoredRows } from "./pack-stored.js";
import type { Writer } from "./writer.js";

export function serverWriter(db: Database): Writer {
  const session: ImportSession = { db, historyOf: async (spec) => db.dialect.table(versionsTable(spec)) };
  return {
    startDelivery: () => ({
      async write(load, shapePlan) {
        // Sources share their tables. They are still judged side by side.
        if (db.dialect.writesLockRowsScanned) await db.lock(`writing ${load.spec.entity}`, "exclusive");
        await applyShape(db, shapePlan);
        await shapeImportTable(db, load.spec);
        await writeHistory(targetHistory(db), load);
        await writeImport(session, importRowsOf(load));
      },
      commit: () => db.commit(),
      end: async () => {},
    }),
    copyVersions(scratch, spec, firstLoadId, count) {
      const { table, columns } = versionsDefinition(db.dialect, spec);
      const blocks = packedVersions(scratch.db, spec, firstLoadId, db);
      return db.bulkInsert({ table, columns, count, blocks, loadId: firstLoadId });
    },
    async commitWithImports(write) {
      await write(session);
      await db.commit();
    },
  };
}

/** A scratch database's versions, packed as the server takes them. */
function packedVersions(scratch: Database, spec: EntitySpec, firstLoadId: number, { dialect }: Database) {
  const { table, columns } = versionsDefinition(scratch.dialect, spec);
  const names = identifiers(columns.map((column) => exactColumn(scratch.dialect, column).name));
  const rowId = raw(scratch.dialect.rowIdColumn!);
  const select = sql`select ${names} from ${scratch.dialect.table(table)} where ${rowId} >= ${firstRowIdOf(firstLoadId)}`;
  return packStoredRows(scratch.stream(select), columns, dialect.rowFormat);
}

// PostgreSQL, Citus and SQL Server: one connection, one transaction, and only statements that respect snapshots.
import sql, { raw } from "sql-template-tag";
import type { Database } from "../../db/database.js";
import { exactColumn } from "../../db/exact-column.js";
import { identifiers } from "../../db/identifiers.js";
import { Cells } from "../../judge/rows/cells.js";
import { packRows } from "../../judge/rows/pack-rows.js";
import { putStoredRows } from "../../judge/rows/put-stored.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { cellAdder } from "../../values/added-cells.js";
import { newArena } from "../../values/arena.js";
import type { ColumnType } from "../../values/column-type.js";
import type { RowBlock } from "../../values/packed-rows.js";
import { versionsDefinition, versionsTable } from "../../warehouse/layout.js";
import { firstRowIdOf } from "../../warehouse/lines.js";
import { applyShape, shapeImportTable } from "../../warehouse/shape.js";
import { targetHistory, writeHistory } from "../history.js";
import { importRowsOf, writeImport, type ImportSession } from "../import-rows.js";
import type { Writer } from "./writer.js";

const HASH_BYTES = 8;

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
async function* packedVersions(scratch: Database, spec: EntitySpec, firstLoadId: number, { dialect }: Database) {
  const { table, columns } = versionsDefinition(scratch.dialect, spec);
  const names = identifiers(columns.map((column) => exactColumn(scratch.dialect, column).name));
  const rowId = raw(scratch.dialect.rowIdColumn!);
  const select = sql`select ${names} from ${scratch.dialect.table(table)} where ${rowId} >= ${firstRowIdOf(firstLoadId)}`;
  // The only binary column is the digest of a keyed row, which comes last.
  const cells = new Cells(
    columns.filter((column): column is ColumnType & { name: string } => column.type !== "binary"),
  );
  const addCells = cellAdder(dialect.rowFormat);
  const arena = newArena();
  for await (const { rows } of scratch.stream(select)) {
    if (rows.length === 0) continue;
    arena.used = 0;
    putStoredRows(cells, rows);
    const block: RowBlock = packRows(cells, new Int32Array(rows.length), arena, dialect.rowFormat);
    cells.endBatch();
    if (spec.key.length === 0) yield block;
    else {
      const bytes = Buffer.from(rows.map((row) => row.at(-1)).join(""), "hex");
      yield addCells(block, [{ type: "binary", bytes, stride: HASH_BYTES }]);
    }
  }
}

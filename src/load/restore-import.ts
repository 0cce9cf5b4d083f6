// Writes a feed's import rows again from its last load, after a repair or a crash.
import type { ExtractFile } from "../format/extract.js";
import type { Feed } from "../values/feed.js";
import { deleteAllImportRows, importedLoadId, recordImport } from "../warehouse/import-table.js";
import { lastLoad, specOfLoad, type Load } from "../warehouse/loads.js";
import { lockEntity, lockFeed, readShape, shapeImportTable } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import type { LoadContext } from "./context.js";
import type { Delivery } from "./delivery.js";
import { needsFile, writeImport, type ImportSession } from "./import-rows.js";
import { rejudgeLastLoad } from "./rejudge.js";
import { writerFor } from "./writers/writer-for.js";

/** The import table must have the history's shape. Where the load's file is needed and gone, no rows are left. */
export async function restoreImport(
  { db }: Target,
  session: ImportSession,
  feed: Feed,
  fileOf: (load: Load) => ExtractFile | null,
  context: LoadContext,
): Promise<void> {
  const [shape, load] = [await readShape(db, "ods", feed.entity), await lastLoad(db, feed)];
  if (!shape) return;
  const ranUnder = load && (await specOfLoad(db, load))!;
  if (load && !needsFile(ranUnder!, load))
    return writeImport(session, { spec: shape.spec, load, previous: null, changes: null });

  const file = load && fileOf(load);
  if (!load || !file) {
    await deleteAllImportRows(session.db, shape.spec, feed);
    return recordImport(session.db, feed, null);
  }
  const { spec, changes, close } = await rejudgeLastLoad(db, load, file, context);
  try {
    // Rows that are copied from the history have the tables' columns, and not the file's.
    await writeImport(session, { spec: spec.mode === "snapshot" ? shape.spec : spec, load, previous: null, changes });
  } finally {
    close();
  }
}

/** For a delivery whose rows have loaded already: a crash may have come between their commit and that of the import table. */
export async function catchUpImport(target: Target, delivery: Delivery, loadId: number, context: LoadContext) {
  const { db } = target;
  try {
    await db.begin();
    await lockEntity(db, "ods", delivery.entity, "shared");
    await lockFeed(db, delivery, "exclusive");
    if ((await lastLoad(db, delivery))?.id !== loadId) return;
    if ((await importedLoadId(await target.imports(), delivery)) === loadId) return;
    const { spec } = (await readShape(db, "ods", delivery.entity))!;
    await writerFor(target).commitWithImports(async (session) => {
      await shapeImportTable(session.db, spec);
      await restoreImport(target, session, delivery, () => delivery.extract.file, context);
    });
  } finally {
    await db.rollback();
  }
}

// What follows a repair's history: its import rows, and then the home's records. After a crash, the next command does these
// from the journal if the repair had committed, and else forgets it. All of it needs the `load` lock.
import { raiseAlerts } from "../control/alerts.js";
import { statement, transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { renumberExports } from "../control/exports.js";
import { fileById } from "../control/files.js";
import { saveFindings } from "../control/findings.js";
import {
  clearPendingFindings,
  pendingFindings,
  readJournal,
  writeJournal,
  type JournalledRepair,
} from "../control/journal.js";
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { loadContextOf } from "../intake/load-record.js";
import { extractFileOf, setStatus } from "../intake/places.js";
import { supersedeOthers } from "../intake/record-outcome.js";
import type { ImportSession } from "../load/import-rows.js";
import { restoreImport } from "../load/restore-import.js";
import { writerFor } from "../load/writers/writer-for.js";
import { distinctFeeds, type Feed } from "../values/feed.js";
import { loadOfFile, loadsFrom, type Load } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { lockEntity, readShape, shapeImportTable } from "../warehouse/shape.js";
import { inTransaction } from "../warehouse/statements.js";
import { emptyTables } from "../warehouse/undo.js";
import { copyOf } from "./needed-files.js";
import type { RepairSession } from "./plan.js";

export const entitiesOf = ({ cuts, remade }: JournalledRepair) =>
  new Set([...cuts, ...remade].map(({ entity }) => entity));

export async function lockEntities(db: Database, repair: JournalledRepair): Promise<void> {
  for (const entity of entitiesOf(repair)) await lockEntity(db, "ods", entity, "exclusive");
}

/** Gives each of the repair's feeds the import rows of its last load. It may be done twice. */
export async function writeImports(
  { home, specs, target }: RepairSession,
  session: ImportSession,
  repair: JournalledRepair,
) {
  const { db } = target;
  const feeds: Feed[] = [...repair.cuts];
  for (const spec of repair.remade) {
    await emptyTables(session.db, "imp", spec);
    feeds.push(...(await readPositions(db, { entity: spec.entity })));
  }
  for (const entity of entitiesOf(repair)) {
    const shape = await readShape(db, "ods", entity);
    if (shape) await shapeImportTable(session.db, shape.spec);
  }
  const fileOf = (load: Load) => {
    const record = copyOf(home, load);
    return record ? extractFileOf(home, record) : null;
  };
  for (const { entity, source } of distinctFeeds(feeds))
    await restoreImport(target, session, { entity, source }, fileOf, loadContextOf(home, specs));
}

/** Records what a committed repair did to the home's files, and ends it. `finishMoves` then moves them. */
export function fileAway(home: Home, repair: JournalledRepair): void {
  const { files, replacementIds = [], renumbered = [], decision, alerts = [] } = repair;
  transaction(home, () => {
    // Files that still wait from an earlier repair come after these.
    statement(home, "UPDATE files SET replay = replay + ? WHERE replay IS NOT NULL").run(files.length + 1);
    if (decision) recordDecision(home, decision);
    for (const fileId of replacementIds)
      if (decision && fileId !== decision.fileId)
        recordDecision(home, { ...decision, subject: fileById(home, fileId)!.name, fileId });
    for (const { id, status, ...changes } of files) {
      saveFindings(home, id, pendingFindings(home, id));
      setStatus(home, fileById(home, id)!, status, { counts: null, reason: null, crashes: 0, ...changes });
    }
    for (const id of replacementIds) supersedeOthers(home, fileById(home, id)!);
    for (const load of renumbered) renumberExports(home, load);
    raiseAlerts(home, alerts);
    clearPendingFindings(home);
    writeJournal(home, { undoing: undefined });
  });
}

/** Drops the journal's repair if the target has not committed it. */
export async function forgetUnlessCommitted(home: Home, db: Database): Promise<void> {
  const { undoing } = readJournal(home);
  if (!undoing) return;
  const isCommitted = await inTransaction(db, async () => {
    // The server may still be committing for a gateway that has died.
    await lockEntities(db, undoing);
    return hasCommitted(db, undoing);
  });
  if (!isCommitted) writeJournal(home, { undoing: undefined });
}

async function hasCommitted(db: Database, { firstLoad, cuts }: JournalledRepair): Promise<boolean> {
  if (firstLoad) return (await loadOfFile(db, firstLoad.fileKey))?.id === firstLoad.id;
  const cut = cuts.find(({ loadIds }) => loadIds.length > 0);
  return !cut || !(await loadsFrom(db, cut, cut.from)).some(({ id }) => cut.loadIds.includes(id));
}

/** Ends a repair that a crash cut short, one way or the other. */
export async function recoverRepair(repairSession: RepairSession): Promise<void> {
  const { home, target } = repairSession;
  const { db } = target;
  await forgetUnlessCommitted(home, db);
  const { undoing } = readJournal(home);
  if (!undoing) return;
  try {
    await db.begin();
    await lockEntities(db, undoing);
    await writerFor(target).commitWithImports((session) => writeImports(repairSession, session, undoing));
  } finally {
    await db.rollback();
  }
  fileAway(home, undoing);
}

// Carries out what the journal holds. Every pass does so before it loads any file. All of it needs the `load` lock.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { statement, transaction } from "../control/control.js";
import { fileById, selectFiles, type FileRecord } from "../control/files.js";
import { NO_FINDINGS, saveFindings } from "../control/findings.js";
import { readJournal, writeJournal, type Cut, type Undoing } from "../control/journal.js";
import { skipsOf } from "../control/skips.js";
import type { Home } from "../home/home.js";
import type { LoadContext } from "../load/context.js";
import { restoreImport } from "../load/rejudge.js";
import { messageOf } from "../values/errors.js";
import { feedName } from "../values/feed.js";
import { type Load, loadsFrom } from "../warehouse/loads.js";
import { lockEntity } from "../warehouse/shape.js";
import { addSkips } from "../warehouse/skips.js";
import type { Target } from "../warehouse/target.js";
import { emptyTables, retireLoad, undoVersions } from "../warehouse/undo.js";
import { extractFileOf, isAtHand, setStatus } from "./places.js";

export function deletePruned(home: Home): void {
  const { pruned } = readJournal(home);
  if (!pruned) return;
  for (const path of pruned) rmSync(join(home.dir, path), { force: true });
  writeJournal(home, { pruned: undefined });
}

/** Steps of the command that began the repair. They run in its transaction, and undo it by throwing. */
interface Guards {
  onceLocked(): Promise<void>;
  beforeCommit(): Promise<void>;
}

/** Undoes the loads in one transaction, and then hands their files back to the queue. It may be done twice. */
export async function carryOut(home: Home, target: Target, undoing: Undoing, guards?: Guards): Promise<void> {
  const { db } = target;
  // Before or after the transaction below, never beside it: on Citus, dropping a table would wait for it for ever.
  if (guards) await emptyImports(target, undoing, "rollback");
  try {
    await db.begin();
    for (const entity of entitiesOf(undoing)) await lockEntity(db, "ods", entity, "exclusive");
    await guards?.onceLocked();
    try {
      await undo(home, target, undoing);
      await guards?.beforeCommit();
      await db.commit();
    } catch (error) {
      await db.rollback();
      throw readJournal(home).undoing ? await giveUpIfUntouched(home, target, undoing, error) : error;
    }
  } finally {
    await db.rollback();
  }
  await emptyImports(target, undoing, "commit");
  handBack(home, undoing);
}

/** Rolled back, it only shows that this can be done. */
async function emptyImports(target: Target, { remade }: Undoing, end: "commit" | "rollback"): Promise<void> {
  for (const spec of remade) {
    const db = await target.imports();
    try {
      await db.begin();
      await lockEntity(db, "imp", spec.entity, "exclusive");
      await emptyTables(db, "imp", spec);
      await db[end]();
    } finally {
      await db.rollback();
    }
  }
}

const entitiesOf = ({ cuts, remade }: Undoing) => new Set([...cuts, ...remade].map(({ entity }) => entity));

async function isCommitted({ db }: Target, cuts: Cut[]): Promise<boolean> {
  const cut = cuts.find(({ loadIds }) => loadIds.length > 0);
  return !!cut && !(await loadsFrom(db, cut, cut.from)).some(({ id }) => cut.loadIds.includes(id));
}

async function undo(home: Home, target: Target, undoing: Undoing): Promise<void> {
  const { db } = target;
  const { cuts, replacedLoads, remade } = undoing;
  if (await isCommitted(target, cuts)) return;
  for (const cut of cuts) {
    const loads = await loadsFrom(db, cut, cut.from);
    if (loads.map(({ id }) => id).join() !== cut.loadIds.join())
      throw new Error(`another home has loaded or repaired ${feedName(cut)} since`);
    for (const { id } of loads) await retireLoad(db, id, replacedLoads.includes(id) ? "replaced" : "rewound");
    if (loads.length > 0 && !remade.some(({ entity }) => entity === cut.entity)) await undoVersions(db, cut, loads);
  }
  for (const spec of remade) await emptyTables(db, "ods", spec);
  await addSkips(
    db,
    [...entitiesOf(undoing)].flatMap((entity) => skipsOf(home, entity)),
  );
}

/** A repair that the target refuses must not hold the home up for ever. One that may have committed must go on. */
async function giveUpIfUntouched(home: Home, target: Target, { title, cuts }: Undoing, cause: unknown) {
  const isUntouched = !(await isCommitted(target, cuts).catch(() => true));
  if (isUntouched) writeJournal(home, { undoing: undefined });
  const next = isUntouched ? "changed nothing. Give it again" : "is not finished. The next command goes on with it";
  return new Error(`"gateway ${title}" ${next} once this is put right: ${messageOf(cause)}`, { cause });
}

function handBack(home: Home, { cuts, files }: Undoing): void {
  transaction(home, () => {
    // Files that still wait from an earlier repair come after these.
    statement(home, "UPDATE files SET replay = replay + ? WHERE replay IS NOT NULL").run(files.length + 1);
    for (const { id, status, ...changes } of files) {
      saveFindings(home, id, NO_FINDINGS);
      setStatus(home, fileById(home, id)!, status, { ...changes, counts: null, reason: null, crashes: 0 });
    }
    const feeds = [...(readJournal(home).feeds ?? []), ...cuts.map(({ entity, source }) => ({ entity, source }))];
    writeJournal(home, { undoing: undefined, feeds });
  });
}

/** The last step, once the files have had their turns. */
export async function restoreImports(home: Home, target: Target, context: LoadContext): Promise<void> {
  const fileOf = (load: Load) => {
    const record = copyOf(home, load);
    return record ? extractFileOf(home, record) : "lost";
  };
  for (const feed of readJournal(home).feeds ?? []) await restoreImport(target, feed, fileOf, context);
  writeJournal(home, { feeds: undefined });
}

/** A load's own file or, where another home made the load, a duplicate of it. */
export function copyOf(home: Home, { id, fileKey, entity, source, date }: Load): FileRecord | undefined {
  const duplicates = "WHERE status = 'duplicate' AND entity = ? AND source IS ? AND date = ? AND loadId = ?";
  return [
    ...selectFiles(home, "WHERE key = ?", fileKey),
    ...selectFiles(home, duplicates, entity, source, date, id),
  ].find((record) => isAtHand(home, record));
}

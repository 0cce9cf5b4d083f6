// Writes one load's history and import rows, side by side where it can, and commits them.
import type { DbErrorKind } from "../db/database.js";
import type { Findings } from "../judge/findings.js";
import type { Changes, Judging } from "../judge/judge-file.js";
import { openedFingerprints, selectRows } from "../judge/judged-rows.js";
import { messageOf } from "../values/errors.js";
import { closeVersions, MANY_ROWS, openVersions, openVersionsAhead, recordRejects } from "../warehouse/apply.js";
import type { StoredBaseline } from "../warehouse/baseline.js";
import { versionsTable } from "../warehouse/layout.js";
import { recordLoad, type NewLoad } from "../warehouse/loads.js";
import { applyShape, mayRemake, type Shape, type ShapePlan } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import { fileImports } from "./file-imports.js";
import type { LoadRequest } from "./outcome.js";
import { serverImports } from "./server-imports.js";

type StartedLoad = Omit<NewLoad, "counts" | "imported" | "currentRows" | "warned" | "bodyDigest">;

export interface LoadWriter extends Pick<Judging, "sendAhead" | "sharesCores"> {
  commit(findings: Findings, changes: Changes): Promise<void>;
}

/** The same load may go through `withoutShortcuts`. */
export class ShortcutBlocked extends Error {}

/** Rows sent ahead include some that the verdict leaves out, and two connections can be waiting for each other. */
const BLOCKS_A_SHORTCUT = new Set<DbErrorKind | null>(["repeated key", "constraint", "locked"]);

export function importIsBehind(error: unknown): never {
  throw new Error(
    `The file has loaded into ods, but its import table could not be written: ${messageOf(error)}. Each pass tries that again.`,
    { cause: error },
  );
}

/** No write is still under way once this has returned, so the caller may then roll back. */
export async function withLoadWriter<Result>(
  target: Target,
  { extract, onProgress, withoutShortcuts }: LoadRequest,
  { started, plan, baseline }: { started: StartedLoad; plan: ShapePlan; baseline: StoredBaseline },
  use: (writer: LoadWriter) => Promise<Result>,
): Promise<Result> {
  const { db } = target;
  const { spec, manifest } = extract;
  // Not with tables to alter: that could wait behind a reader who is waiting for the import table.
  const isPlain =
    !!db.takeIfFree && !withoutShortcuts && !plan.pending && (await mayRemake(db, plan.shape, versionsTable(spec)));
  const imports =
    target.config.engine === "sqlite" ? fileImports(target, extract) : serverImports(target, extract, isPlain);
  let historyAhead: ReturnType<typeof openVersionsAhead> | undefined;

  /** The table that takes every row starts on them at once: the history on a first load, else the import table. */
  const sendAhead: LoadWriter["sendAhead"] = (blocksAt) => {
    if (baseline.rows > 0) {
      // Not all of them, since the history is waiting for the judge, and the rest can then be written beside it.
      imports.ahead?.({ spec, loadId: started.id, blocks: blocksAt(0.7) });
    } else {
      (historyAhead = openVersionsAhead(db, spec, started, blocksAt(1))).catch(() => {});
    }
  };

  async function writeHistory(shape: Shape, load: NewLoad, changes: Changes): Promise<void> {
    const { rows, opened, closings, isAheadWhole } = changes;
    const startImport = () => imports.start({ loadId: load.id, count: load.imported, spec, rows, isAheadWhole });
    // A first load keeps the cores busy until its rows are in. The import then runs beside the building of indexes.
    const importsLast = baseline.rows === 0 && opened > 0 && !historyAhead;
    function* blocks() {
      yield* selectRows(rows, "opened");
      if (importsLast) startImport();
    }
    if (!importsLast) startImport();
    const versions = { count: opened, blocks: blocks(), rowsBefore: baseline.rows };
    const finishAhead = await historyAhead;
    await closeVersions(db, spec, load, closings);
    await (finishAhead ? finishAhead(versions, isAheadWhole) : openVersions(db, spec, shape, load, versions));
    await baseline.update({
      load,
      before: changes.baseline,
      opened: openedFingerprints(rows),
      closed: closings,
    });
    await recordRejects(db, load.id, changes.problems);
    await recordLoad(db, spec, load);
  }

  async function commit({ counts, bodyDigest }: Findings, changes: Changes): Promise<void> {
    const load = {
      ...started,
      counts: counts!,
      imported: spec.import === "all" ? changes.accepted : changes.opened,
      currentRows: baseline.rows + counts!.inserted - counts!.deleted,
      warned: changes.warned,
      bodyDigest: bodyDigest!,
    };
    await imports.prepare(load.imported);
    onProgress?.("writing", 0);
    const shape = await applyShape(db, plan);
    try {
      await writeHistory(shape, load, changes);
      onProgress?.("writing", 0.8);
      await imports.beforeCommit();
      await db.commit();
      await imports.afterCommit().catch(importIsBehind);
    } finally {
      await db.rollback();
      // The rows' spool is closed next, and the import must have stopped reading it.
      await imports.idle();
    }
  }

  const hasTaker = !spec.sources && (baseline.rows > 0 ? spec.import === "all" : !spec.id && spec.lookups.length === 0);
  const goesAhead = isPlain && hasTaker && (manifest.count ?? 0) >= MANY_ROWS;
  try {
    return await use({ commit, ...(goesAhead && { sendAhead, sharesCores: db.isLocal }) });
  } catch (error) {
    // Its failure ends the transaction, and so is the cause of any later one.
    const cause = await Promise.resolve(historyAhead).then(
      () => error,
      (earlier: unknown) => earlier,
    );
    const triedShortcut = goesAhead || imports.hasLimitedWaits?.();
    throw triedShortcut && BLOCKS_A_SHORTCUT.has(db.dialect.errorKindOf(cause)) ? new ShortcutBlocked() : cause;
  } finally {
    await Promise.allSettled([historyAhead, imports.idle()]);
    await imports.end();
  }
}

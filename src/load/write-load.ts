// Writes one load's history and import rows side by side, on their two connections, and commits them.
import type { Findings } from "../judge/findings.js";
import type { Changes, Judging } from "../judge/judge-file.js";
import { openedFingerprints, selectRows } from "../judge/judged-rows.js";
import {
  closeVersions,
  explainRepeatedKey,
  MANY_ROWS,
  openVersions,
  openVersionsAhead,
  recordRejects,
} from "../warehouse/apply.js";
import type { StoredBaseline } from "../warehouse/baseline.js";
import { recordLoad, type NewLoad } from "../warehouse/loads.js";
import { applyShape, type Shape, type ShapePlan } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import { openImports } from "./load-threads.js";
import type { LoadRequest } from "./outcome.js";

type StartedLoad = Omit<NewLoad, "counts" | "imported" | "currentRows" | "warned" | "bodyDigest">;

export interface LoadWriter extends Pick<Judging, "sendAhead" | "sharesCores"> {
  commit(findings: Findings, changes: Changes): Promise<void>;
}

/** No write is still under way once this has returned, so the caller may then roll back. */
export async function withLoadWriter<Result>(
  target: Target,
  { extract, onProgress }: LoadRequest,
  { started, plan, baseline }: { started: StartedLoad; plan: ShapePlan; baseline: StoredBaseline },
  use: (writer: LoadWriter) => Promise<Result>,
): Promise<Result> {
  const { db } = target;
  const { spec, manifest } = extract;
  const imports = openImports(target, extract);
  let importIdle: Promise<unknown> | undefined;
  let historyAhead: ReturnType<typeof openVersionsAhead> | undefined;

  /** The table that takes every row starts on them at once: the history on a first load, else the import table. */
  const sendAhead: LoadWriter["sendAhead"] = (blocksAt) => {
    if (baseline.rows > 0) {
      void imports.begin();
      // Not all of them, since the history is waiting for the judge, and the rest can then be written beside it.
      importIdle = imports.writeAhead?.({ spec, loadId: started.id, blocks: blocksAt(0.7) }).catch(() => {});
    } else {
      (historyAhead = openVersionsAhead(db, spec, started, blocksAt(1))).catch(() => {});
    }
  };

  async function writeHistory(shape: Shape, load: NewLoad, changes: Changes): Promise<void> {
    const { rows, opened, closings, isAheadWhole } = changes;
    const startImport = () => {
      importIdle = imports.write({ loadId: load.id, count: load.imported, spec, rows, isAheadWhole }).catch(() => {});
    };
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
    await imports.beginBeforeHistory();
    onProgress?.("writing", 0);
    // First, since a cluster lets one transaction at a time make tables, and the import's waits for this one's commit.
    const shape = await applyShape(db, plan);
    try {
      await writeHistory(shape, load, changes).catch(explainRepeatedKey(db, spec));
      onProgress?.("writing", 0.8);
      await imports.begin();
      await db.commit();
      await imports.commit();
    } finally {
      await db.rollback();
      // The rows' spool is closed next, and the import must have stopped reading it.
      await importIdle;
    }
  }

  const isPlainFirstLoad = plan.shape?.madeBy === "gateway" && !spec.sources && !spec.id && spec.lookups.length === 0;
  const hasTaker = baseline.rows > 0 ? spec.import === "all" : isPlainFirstLoad;
  // Not with tables to alter: that could wait for ever behind a reader who is waiting for the import table.
  const goesAhead = db.takeIfFree && hasTaker && (manifest.count ?? 0) >= MANY_ROWS && !plan.pending;
  try {
    return await use({ commit, ...(goesAhead && { sendAhead, sharesCores: db.isLocal }) });
  } catch (error) {
    // Its failure ends the transaction, and so is the cause of any later one.
    await historyAhead;
    throw error;
  } finally {
    await Promise.allSettled([historyAhead, importIdle]);
    await imports.end();
  }
}

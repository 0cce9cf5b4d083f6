// One claimed file: lock, order, judge, apply, commit.
import type { Database } from "../db/database.js";
import { fileFindings, type Findings } from "../judge/findings.js";
import { judgeFile, type Changes } from "../judge/judge-file.js";
import { feedName } from "../values/feed.js";
import { openBaseline, type StoredBaseline } from "../warehouse/baseline.js";
import { readImported } from "../warehouse/import-table.js";
import { withKeyLengths } from "../warehouse/layout.js";
import { recordedProblems } from "../warehouse/lines.js";
import { lastLoad, loadOfFile, nextLoadId, type Load } from "../warehouse/loads.js";
import { utcNow } from "../warehouse/own-tables.js";
import { explainDbError } from "../warehouse/error-advice.js";
import { lockEntity, lockShape, makeTables, planShape, readShape, type ShapePlan } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import type { LoadContext } from "./context.js";
import { lenientLookups, parentsOf, withLookups } from "./lookups.js";
import type { LoadRequest, Outcome } from "./outcome.js";
import { restoreImport } from "./rejudge.js";
import { checkOrder, repeatedBody } from "./check-order.js";
import { importIsBehind, ShortcutBlocked, withLoadWriter, type LoadWriter } from "./write-load.js";

/**
 * Loads a file whole or not at all. If a crash came after its commit, this finishes the import table and reports
 * that load. It throws only for a spec that must wait or a fault of the surroundings, never for a bad file.
 */
export function loadFile(target: Target, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  return loadOrFinish(target, request, context).catch((error: unknown) => {
    if (error instanceof ShortcutBlocked) return loadFile(target, { ...request, withoutShortcuts: true }, context);
    const explained = explainDbError(target.db.dialect, error);
    throw explained
      ? new Error(`The load of ${feedName(request.extract.manifest)} failed: ${explained}`, { cause: error })
      : error;
  });
}

async function loadOrFinish(target: Target, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { db } = target;
  const { spec, manifest, file } = request.extract;
  if (request.dryRun) return dryRun(db, request, context);
  await makeTables(target, spec);

  let committed: Load | null;
  let outcome: Outcome | undefined;
  await db.begin();
  try {
    for (const parent of parentsOf(spec, context.specs)) await lockEntity(db, "ods", parent.entity, "shared");
    const plan = await lockShape(db, "ods", spec);
    await db.lock(`feed ${feedName(manifest)}`, "exclusive");
    committed = await loadOfFile(db, request.fileKey);
    if (!committed)
      outcome = (await checkOrder(db, request, context)) ?? (await loadInTurn(target, plan, request, context));
  } finally {
    await db.rollback();
  }
  const finishImport = (id: number) =>
    restoreImport(target, manifest, (last) => (last.id === id ? file : null), context).catch(importIsBehind);
  if (outcome?.status === "duplicate") {
    // The gateway that loaded these rows may have died before their import, and not come back.
    const imported = await readImported(await target.imports(), manifest);
    if ((imported?.loadId ?? 0) < outcome.loadId!) await finishImport(outcome.loadId!);
  }
  if (outcome) return outcome;
  const { id, counts, bodyDigest } = committed!;
  await finishImport(id);
  const problems = await recordedProblems(db, id, context.read.limits.problems);
  return { ...problems, counts, header: null, records: counts.received, bodyDigest, status: "loaded", loadId: id };
}

async function dryRun(db: Database, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { spec, manifest } = request.extract;
  const plan = await planShape(db, "ods", spec, await readShape(db, "ods", spec.entity));
  const waiting = await checkOrder(db, request, context);
  if (waiting) return waiting;
  const baseline = await openBaseline(db, spec, manifest, await lastLoad(db, manifest), plan.shape?.spec);
  return judgeInTurn(db, request, context, { loadId: null, baseline, commit: async () => {} });
}

async function loadInTurn(
  target: Target,
  plan: ShapePlan,
  request: LoadRequest,
  context: LoadContext,
): Promise<Outcome> {
  const { db } = target;
  const { spec, manifest, file } = request.extract;
  const { entity, source, from, date } = manifest;
  const { fileKey, waived } = request;
  const started = {
    id: await nextLoadId(db),
    entity,
    source,
    from,
    date,
    file: file.name,
    fileKey,
    waived,
    startedAt: utcNow(),
  };
  const baseline = await openBaseline(db, spec, manifest, await lastLoad(db, manifest), plan.shape?.spec);
  return withLoadWriter(target, request, { started, plan, baseline }, (writer) =>
    judgeInTurn(db, request, context, { loadId: started.id, baseline, ...writer }),
  );
}

interface Turn extends LoadWriter {
  loadId: number | null;
  baseline: StoredBaseline;
}

async function judgeInTurn(db: Database, request: LoadRequest, context: LoadContext, turn: Turn): Promise<Outcome> {
  const { spec } = request.extract;
  const { loadId, baseline, sendAhead, sharesCores } = turn;
  const extract = { ...request.extract, spec: withKeyLengths(db.dialect, spec) };
  const { read, workFolder } = context;
  const onProgress = (share: number) => request.onProgress?.("reading", share);
  const judging = {
    read,
    workFolder,
    loadId,
    rowFormat: db.dialect.rowFormat,
    onProgress,
    sendAhead,
    sharesCores,
    waived: request.waived,
    baseline: baseline.rows > 0 ? baseline : null,
  };

  async function decide(findings: Findings, changes: Changes | null): Promise<Outcome> {
    const repeat = await repeatedBody(db, request, findings);
    if (repeat || !changes) {
      const only = repeat && { counts: null, problems: [repeat], groups: fileFindings([repeat]).groups };
      return { ...findings, ...only, status: "quarantined", loadId: null };
    }
    await turn.commit(findings, changes);
    return { ...findings, status: "loaded", loadId };
  }

  return withLookups(db, extract, { ...context, lenient: lenientLookups(spec, request.waived) }, (lookups) =>
    judgeFile(extract, { ...judging, ...lookups }, decide),
  );
}

// One claimed file: lock, order, judge, apply, commit.
import type { Database } from "../db/database.js";
import { fileFindings, type Findings } from "../judge/findings.js";
import { judgeFile, type Changes } from "../judge/judge-file.js";
import { openedFingerprints, selectRows } from "../judge/judged-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { feedName } from "../values/feed.js";
import { closeVersions, openVersions, recordRejects } from "../warehouse/apply.js";
import { openBaseline, type StoredBaseline } from "../warehouse/baseline.js";
import { withKeyLengths } from "../warehouse/layout.js";
import { recordedProblems } from "../warehouse/lines.js";
import { lastLoad, loadOfFile, nextLoadId, recordLoad, type Load, type NewLoad } from "../warehouse/loads.js";
import { utcNow } from "../warehouse/own-tables.js";
import {
  applyShape,
  lockEntity,
  lockShape,
  makeTables,
  planShape,
  readShape,
  type Shape,
  type ShapePlan,
} from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import type { LoadContext } from "./context.js";
import { openImports } from "./load-threads.js";
import { lenientLookups, parentsOf, withLookups } from "./lookups.js";
import type { LoadRequest, Outcome } from "./outcome.js";
import { restoreImport } from "./rejudge.js";
import { outOfTurn, repeatedBody } from "./turn.js";

/**
 * Loads a file whole or not at all. If a crash came after its commit, this finishes the import table and reports
 * that load. It throws only for a spec that must wait or a fault of the surroundings, never for a bad file.
 */
export async function loadFile(target: Target, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { db } = target;
  const { spec, manifest, file } = request.extract;
  if (request.dryRun) return dryRun(db, request, context);
  await makeTables(target, spec);

  let committed: Load | null;
  await db.begin();
  try {
    for (const parent of parentsOf(spec, context.specs)) await lockEntity(db, "ods", parent.entity, "shared");
    const plan = await lockShape(db, "ods", spec);
    await db.lock(`feed ${feedName(manifest)}`, "exclusive");
    committed = await loadOfFile(db, request.fileKey);
    if (!committed)
      return (await outOfTurn(db, request, context)) ?? (await loadInTurn(target, plan, request, context));
  } finally {
    await db.rollback();
  }
  const { id, counts, bodyDigest } = committed;
  await restoreImport(target, manifest, (last) => (last.id === id ? file : null), context);
  const problems = await recordedProblems(db, id, context.read.limits.problems);
  return { ...problems, counts, header: null, records: counts.received, bodyDigest, status: "loaded", loadId: id };
}

async function dryRun(db: Database, request: LoadRequest, context: LoadContext): Promise<Outcome> {
  const { spec, manifest } = request.extract;
  const plan = await planShape(db, "ods", spec, await readShape(db, "ods", spec.entity));
  const waiting = await outOfTurn(db, request, context);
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
  const imports = openImports(target, request.extract);
  const begun = imports.begin(spec, { entity, source });
  let importIdle = begun.catch(() => {});

  async function commit(findings: Findings, changes: Changes): Promise<void> {
    const counts = findings.counts!;
    const imported = spec.import === "all" ? changes.accepted : changes.opened;
    const currentRows = baseline.rows + counts.inserted - counts.deleted;
    const load = {
      ...started,
      counts,
      imported,
      currentRows,
      warned: changes.warned,
      bodyDigest: findings.bodyDigest!,
    };
    await begun;
    request.onProgress?.("writing", 0);
    // First, since a cluster lets one transaction at a time make tables, and the import's waits for this one's commit.
    const shape = await applyShape(db, plan);
    const startImport = () => {
      importIdle = imports.write({ loadId: load.id, count: imported, spec, rows: changes.rows }).catch(() => {});
    };
    try {
      await writeHistory(db, { spec, shape, baseline, load, startImport }, changes);
      request.onProgress?.("writing", 0.8);
      await db.commit();
      await imports.commit();
    } finally {
      await db.rollback();
      // The rows' spool is closed next, and the import must have stopped reading it.
      await importIdle;
    }
  }

  try {
    return await judgeInTurn(db, request, context, { loadId: started.id, baseline, commit });
  } finally {
    await importIdle;
    await imports.end();
  }
}

const FINGERPRINTS_KEPT = 300_000;

interface Writing {
  spec: EntitySpec;
  shape: Shape;
  baseline: StoredBaseline;
  load: NewLoad;
  startImport(): void;
}

async function writeHistory(db: Database, { spec, shape, baseline, load, startImport }: Writing, changes: Changes) {
  const { rows, opened, closings } = changes;
  // A first load keeps the cores busy until its rows are in. The import then runs beside the building of indexes.
  const importsLast = baseline.rows === 0 && opened > 0;
  // Where they are few, keeping them spares reading every row once more.
  const kept: Int32Array[] | null = opened <= FINGERPRINTS_KEPT ? [] : null;
  function* blocks() {
    for (const block of selectRows(rows, "opened")) {
      kept?.push(block.fingerprints.slice());
      yield block;
    }
    if (importsLast) startImport();
  }
  if (!importsLast) startImport();
  await closeVersions(db, spec, load, closings);
  await openVersions(db, spec, shape, load, { count: opened, blocks: blocks(), rowsBefore: baseline.rows });
  await baseline.update({ load, before: changes.baseline, opened: kept ?? openedFingerprints(rows), closed: closings });
  await recordRejects(db, load.id, changes.problems);
  await recordLoad(db, spec, load);
}

interface Turn {
  loadId: number | null;
  baseline: StoredBaseline;
  commit(findings: Findings, changes: Changes): Promise<void>;
}

async function judgeInTurn(db: Database, request: LoadRequest, context: LoadContext, turn: Turn): Promise<Outcome> {
  const { spec } = request.extract;
  const { loadId, baseline } = turn;
  const extract = { ...request.extract, spec: withKeyLengths(db.dialect, spec) };
  const { read, workFolder } = context;
  const onProgress = (share: number) => request.onProgress?.("reading", share);
  const judging = {
    read,
    workFolder,
    loadId,
    onProgress,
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

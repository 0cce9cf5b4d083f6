// One claimed file: lock, order, judge, apply, commit.
import { statSync } from "node:fs";
import type { Database } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import { fileFindings, type Findings } from "../judge/findings.js";
import { judgeFile, type Changes } from "../judge/judge-file.js";
import { selectRows } from "../judge/judged-rows.js";
import { BYTES_WORTH_A_THREAD } from "../judge/share-batches.js";
import { startThread } from "../judge/threads.js";
import { feedName } from "../values/feed.js";
import { closeVersions, openVersions, recordRejects } from "../warehouse/apply.js";
import { readBaseline } from "../warehouse/keys.js";
import { tableColumn } from "../warehouse/layout.js";
import { recordedProblems } from "../warehouse/lines.js";
import { lastLoad, loadOfFile, nextLoadId, recordLoad, type Load } from "../warehouse/loads.js";
import { utcNow } from "../warehouse/own-tables.js";
import {
  applyShape,
  lockEntity,
  lockShape,
  makeTables,
  planShape,
  readShape,
  type ShapePlan,
} from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import type { LoadContext } from "./context.js";
import { importWriter, type ImportWriter } from "./import-writer.js";
import { parentsOf, withLookups } from "./lookups.js";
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
  await planShape(db, "ods", spec, await readShape(db, "ods", spec.entity));
  const waiting = await outOfTurn(db, request, context);
  return waiting ?? judgeInTurn(db, request, context, null, await lastLoad(db, manifest), async () => {});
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
  const startedAt = utcNow();
  const [id, previous] = [await nextLoadId(db), await lastLoad(db, manifest)];
  const load = { id, entity, source, date };
  const imports = openImports(target, request.extract);
  const begun = imports.begin(spec, { entity, source });
  let written = begun.catch(() => {});

  async function commit({ counts, bodyDigest }: Findings, changes: Changes): Promise<void> {
    const { rows, opened, warned } = changes;
    const imported = spec.import === "all" ? changes.accepted : opened;
    await begun;
    request.onProgress?.("writing", 0);
    const writing = imports.write({ loadId: id, count: imported, spec, rows });
    written = writing.catch(() => {});
    try {
      const shape = await applyShape(db, plan);
      await closeVersions(db, spec, load, changes.closings);
      await openVersions(db, spec, shape, load, {
        count: opened,
        blocks: selectRows(rows, "opened"),
        rowsBefore: previous?.currentRows ?? null,
      });
      await recordRejects(db, id, changes.problems);
      const currentRows = (previous?.currentRows ?? 0) + counts!.inserted - counts!.deleted;
      const { fileKey, waived } = request;
      await recordLoad(db, spec, {
        ...load,
        from,
        file: file.name,
        fileKey,
        counts: counts!,
        warned,
        imported,
        currentRows,
        waived,
        bodyDigest: bodyDigest!,
        startedAt,
      });
      request.onProgress?.("writing", 0.8);
      await db.commit();
      await Promise.all([writing, imports.commit()]);
    } finally {
      // The rows' spool is closed next, and the import must have stopped reading it.
      await written;
    }
  }

  try {
    return await judgeInTurn(db, request, context, id, previous, commit);
  } finally {
    await written;
    await imports.end();
  }
}

async function judgeInTurn(
  db: Database,
  request: LoadRequest,
  context: LoadContext,
  loadId: number | null,
  previous: Load | null,
  commit: (findings: Findings, changes: Changes) => Promise<void>,
): Promise<Outcome> {
  const { spec, manifest } = request.extract;
  // A key too long for the target's index is that row's problem, and not a fault that would hold the feed for ever.
  const columns = spec.columns.map((column) => ({ ...column, length: tableColumn(db.dialect, spec, column).length }));
  const extract = { ...request.extract, spec: { ...spec, columns } };
  const judging = {
    read: context.read,
    workFolder: context.workFolder,
    loadId,
    waived: request.waived,
    baseline: previous && { rows: previous.currentRows, read: readBaseline.bind(null, db, spec, manifest.source) },
    onProgress: (share: number) => request.onProgress?.("reading", share),
  };
  return withLookups(db, extract, context, (fetchVersions) =>
    judgeFile(extract, { ...judging, fetchVersions }, async (findings, changes): Promise<Outcome> => {
      const repeat = await repeatedBody(db, request, findings);
      if (repeat)
        return {
          ...findings,
          counts: null,
          problems: [repeat],
          groups: fileFindings([repeat]).groups,
          status: "quarantined",
          loadId: null,
        };
      if (!changes) return { ...findings, status: "quarantined", loadId: null };
      await commit(findings, changes);
      return { ...findings, status: "loaded", loadId };
    }),
  );
}

/** Where the driver holds up its thread, a large import is written from another. */
function openImports(target: Target, { file }: Extract): ImportWriter {
  if (!target.db.blocking || statSync(file.path).size < BYTES_WORTH_A_THREAD) return importWriter(target.imports);
  const { calls, stop } = startThread<ImportWriter>("./import-worker.js", {}, target.config);
  return { begin: calls.begin, write: calls.write, commit: calls.commit, end: () => calls.end().finally(stop) };
}

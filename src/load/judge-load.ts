// Judges a delivery against the history before it. It writes nothing.
import { cacheUseFor } from "../judge/cache/cache-applies.js";
import { fileFindings } from "../judge/findings.js";
import { judgeFile, type Judgement } from "../judge/judge-file.js";
import { openBaseline } from "../warehouse/baseline.js";
import type { Key } from "../warehouse/keys.js";
import { withKeyLengths } from "../warehouse/layout.js";
import { lastLoad, type Load } from "../warehouse/loads.js";
import { utcNow } from "../warehouse/own-tables.js";
import { readShape } from "../warehouse/shape.js";
import { repeatedBody } from "./check-order.js";
import type { LoadContext } from "./context.js";
import type { LoadRequest, Outcome } from "./delivery.js";
import type { AcceptedLoad, History } from "./history.js";
import { withLookups } from "./lookups.js";

export interface JudgedLoad extends Pick<Judgement, "close"> {
  outcome: Outcome;
  /** Null if it may not load, and in a dry run. It is good until `close`. */
  accepted: AcceptedLoad | null;
}

export interface JudgeOptions {
  /** Null for a dry run, which keeps no rows. */
  loadId: number | null;
  /** For a load that is only being checked: its lookups find what they found then. */
  asSeenBy?: Load;
  /** Has every record judged, for a caller that needs the rows that are unchanged too. */
  needsEveryRow?: boolean;
}

export async function judgeLoad(
  history: History,
  { delivery, onProgress }: Pick<LoadRequest, "delivery" | "onProgress">,
  { loadId, asSeenBy, needsEveryRow }: JudgeOptions,
  context: LoadContext,
): Promise<JudgedLoad> {
  const { db } = history;
  const { entity, source, from, date, sequence, waived } = delivery;
  const { spec, file } = delivery.extract;
  const startedAt = utcNow();
  const previous = await lastLoad(db, delivery);
  const shape = (await readShape(db, "ods", entity))?.spec;
  const baseline = await openBaseline(db, spec, delivery, previous, { shape, trustsLedger: history.isScratch });
  const fetch = async (keys: Key[] | null) => history.fetchCurrent?.(delivery, keys);

  const extract = { ...delivery.extract, spec: withKeyLengths(history.targetDialect, spec) };
  const parents = { holderOf: history.holderOf, waived, asSeenBy };
  const { findings, changes, close } = await withLookups(extract, parents, context, (lookups) =>
    judgeFile(extract, {
      ...context,
      ...lookups,
      loadId,
      waived,
      rowFormat: db.dialect.rowFormat,
      baseline: baseline.rows > 0 ? { ...baseline, fetch } : null,
      cache: needsEveryRow ? "off" : cacheUseFor(spec, previous),
      onProgress: (share) => onProgress?.("reading", share),
    }),
  );

  const repeat = await repeatedBody(db, delivery, findings, context).catch(
    (error: unknown) => (close(), Promise.reject(error)),
  );
  if (repeat || !changes) {
    const onlyRepeat = repeat && { counts: null, problems: [repeat], groups: fileFindings([repeat]).groups };
    return { outcome: { ...findings, ...onlyRepeat, status: "quarantined", loadId: null }, accepted: null, close };
  }

  const outcome: Outcome = { ...findings, status: "loaded", loadId };
  if (loadId === null) return { outcome, accepted: null, close };
  const counts = findings.counts!;
  const load = {
    ...{ id: loadId, entity, source, from, date, sequence, waived, startedAt, counts },
    parts: changes.parts.length || null,
    file: file.name,
    fileKey: delivery.key,
    imported: spec.import === "all" ? changes.accepted : changes.opened,
    currentRows: baseline.rows + counts.inserted - counts.deleted,
    warned: changes.warned,
    bodyDigest: findings.bodyDigest!,
  };
  return { outcome, accepted: { spec, load, previous, changes, baseline }, close };
}

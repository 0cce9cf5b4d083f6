// Loads an entity's archived files again into a scratch database, each under the spec that it ran under. The result is
// what the tables should hold, and owes nothing to what they do hold.
import { fileByKey } from "../control/files.js";
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import type { Home } from "../home/home.js";
import { nextFileOf } from "../intake/next-file.js";
import type { LoadContext } from "../load/context.js";
import { deliveryOf } from "../load/delivery.js";
import { writeHistory, type AcceptedLoad } from "../load/history.js";
import { judgeLoad } from "../load/judge-load.js";
import { shapeScratch } from "../load/scratch.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { feedName } from "../values/feed.js";
import type { ProblemCode } from "../values/problem.js";
import { countsInWords } from "../values/words.js";
import { copyRows } from "../warehouse/copy-rows.js";
import { recordLoad, specOfLoad, type Load } from "../warehouse/loads.js";
import { COUNT_COLUMNS, IDS } from "../warehouse/own-tables.js";
import { inTransaction } from "../warehouse/statements.js";
import { adoptLoads } from "./adopt.js";
import { archivedExtract, isIntact, whyRefused, type Unread } from "./archived.js";

export interface Replay {
  home: Home;
  db: Database;
  shape: EntitySpec;
  scratch: Database;
  context: LoadContext;
  /** Gets each feed's last load, as recorded and as it has just been replayed. */
  onLastLoad(load: Load, replayed: AcceptedLoad): Promise<void>;
  onFinding(sentence: string): void;
}

/** A load whose file could not be read. `adoptedAt` is the date from which the replay took the target's word. */
export type Gap = Unread & { load: Load; adoptedAt: string };

/** `loads` are in the order in which they ran, so that the scratch tables grow as the real ones did. */
export async function replayLoads(replay: Replay, loads: Load[]): Promise<Gap[]> {
  const { home, db, shape, scratch, context } = replay;
  const lastOf = new Map(loads.map((load) => [load.source, load]));
  const waiting = new Map(loads.map((load) => [load.source, [] as (Unread & { load: Load })[]]));
  const gaps: Gap[] = [];

  async function adopt(source: string | null, spec: EntitySpec): Promise<void> {
    const run = waiting.get(source)!.splice(0);
    if (run.length === 0) return;
    await adoptLoads(
      db,
      shape,
      scratch,
      spec,
      run.map(({ load }) => load),
    );
    await recordLoad(scratch, spec, run.at(-1)!.load);
    for (const gap of run) gaps.push({ ...gap, adoptedAt: run.at(-1)!.load.date });
  }

  // Ids are not in any file, so the replay takes them from the target's register.
  for (const load of shape.id ? lastOf.values() : []) await copyRows(db, scratch, IDS, sql`feed = ${feedName(load)}`);
  for (const [at, load] of loads.entries()) {
    const { source } = load;
    const next = loads[at + 1];
    context.readAhead?.expect(nextFileOf(home, next && fileByKey(home, next.fileKey)));
    const spec = (await specOfLoad(db, load))!;
    await shapeScratch(scratch, spec);
    const found = await archivedExtract(home, load, spec, context.read);
    if ("why" in found) waiting.get(source)!.push({ ...found, load });
    else {
      await adopt(source, spec);
      const passed = await replayLoad(replay, found, load, lastOf.get(source) === load);
      if (!passed) waiting.get(source)!.push({ ...(await whyRefused(home, found, load, context.read)), load });
    }
  }
  await shapeScratch(scratch, shape);
  for (const source of waiting.keys()) await adopt(source, shape);
  return gaps;
}

/** Returns whether the file is the one that was loaded, and still passes. */
async function replayLoad(replay: Replay, found: Extract, load: Load, isLast: boolean): Promise<boolean> {
  const { home, db, scratch, context } = replay;
  const history = { db: scratch, targetDialect: db.dialect, holderOf: () => db, isScratch: true };
  // The load did happen, so it is replayed whatever its counts now come to, and those are compared.
  const extract = { ...found, spec: { ...found.spec, maxRejects: { percent: 100 } } };
  const waived: ProblemCode[] = [...load.waived, "mass-delete", "repeat-body"];
  const delivery = deliveryOf(extract, { key: load.fileKey, waived });

  const { outcome, accepted, close } = await judgeLoad(
    history,
    { delivery },
    { loadId: load.id, asSeenBy: load, needsEveryRow: isLast },
    context,
  );
  try {
    if (!accepted || !isIntact(home, load, outcome)) return false;
    const file = `${load.file} (${feedName(load)}, ${load.date})`;
    // Version 0.1.0 took a repeated name row for a record. The home's count is asked, as the ledger may have been edited.
    const { received } = fileByKey(home, load.fileKey)!.counts ?? load.counts;
    if (outcome.bodyDigest !== load.bodyDigest || outcome.counts!.received < received) {
      replay.onFinding(
        `${file} is intact, but a corrected reader now gives it other values. "gateway rebuild ${load.entity}" applies them.`,
      );
    }
    const { counts } = accepted.load;
    if (COUNT_COLUMNS.some((name) => counts[name] !== load.counts[name])) {
      replay.onFinding(
        `${file} gives ${countsInWords(counts)}, ` + `but its load recorded ${countsInWords(load.counts)}.`,
      );
    }
    await inTransaction(scratch, () => writeHistory(history, accepted));
    if (isLast) await replay.onLastLoad(load, accepted);
    return true;
  } finally {
    close();
  }
}

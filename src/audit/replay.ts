// Loads an entity's archived files again into a scratch database, each under the spec that it ran under. The result is
// what the tables should hold, and owes nothing to what they do hold.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import type { Home } from "../home/home.js";
import type { Findings } from "../judge/findings.js";
import { judgeFile, type Changes } from "../judge/judge-file.js";
import { openedFingerprints, selectRows } from "../judge/judged-rows.js";
import type { LoadContext } from "../load/context.js";
import { lenientLookups, withLookups } from "../load/lookups.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { feedName } from "../values/feed.js";
import type { RowBlock } from "../values/packed-rows.js";
import { countsInWords } from "../values/words.js";
import { closeVersions, openVersions } from "../warehouse/apply.js";
import { openBaseline } from "../warehouse/baseline.js";
import { withKeyLengths } from "../warehouse/layout.js";
import { specOfLoad, type Load } from "../warehouse/loads.js";
import { COUNT_COLUMNS, IDS } from "../warehouse/own-tables.js";
import { applyShape, lockShape } from "../warehouse/shape.js";
import { insertRows, inTransaction } from "../warehouse/statements.js";
import { adoptLoads } from "./adopt.js";
import { archivedExtract, whyRefused, type Unread } from "./archived.js";

export interface Replay {
  home: Home;
  db: Database;
  shape: EntitySpec;
  scratch: Database;
  context: LoadContext;
  /** Gets the rows that a feed's last file should have put in the import table. */
  onImport(load: Load, spec: EntitySpec, blocks: Iterable<RowBlock>): Promise<void>;
  onFinding(sentence: string): void;
}

/** A load whose file could not be read. `adoptedAt` is the date from which the replay took the target's word. */
export type Gap = Unread & { load: Load; adoptedAt: string };

/** `loads` are in the order in which they ran, so that the scratch tables grow as the real ones did. */
export async function replayLoads(replay: Replay, loads: Load[]): Promise<Gap[]> {
  const { home, db, shape, scratch, context } = replay;
  const lastOf = new Map(loads.map((load) => [load.source, load]));
  const previousOf = new Map<string | null, Load>();
  const waiting = new Map(loads.map((load) => [load.source, [] as (Unread & { load: Load })[]]));
  const gaps: Gap[] = [];

  async function adopt(source: string | null, spec: EntitySpec): Promise<void> {
    const run = waiting.get(source)!.splice(0);
    if (run.length > 0)
      await adoptLoads(
        db,
        shape,
        scratch,
        spec,
        run.map(({ load }) => load),
      );
    for (const gap of run) gaps.push({ ...gap, adoptedAt: run.at(-1)!.load.date });
  }

  for (const load of shape.id ? lastOf.values() : []) await copyIds(db, scratch, feedName(load));
  for (const load of loads) {
    const { source } = load;
    const spec = (await specOfLoad(db, load))!;
    await reshape(scratch, spec);
    const found = await archivedExtract(home, load, spec, context.read);
    if ("why" in found) waiting.get(source)!.push({ ...found, load });
    else {
      await adopt(source, spec);
      const passed = await replayLoad(replay, found, load, previousOf.get(source) ?? null, lastOf.get(source) === load);
      if (!passed) waiting.get(source)!.push({ ...(await whyRefused(found, load, context.read)), load });
    }
    previousOf.set(source, load);
  }
  await reshape(scratch, shape);
  for (const source of waiting.keys()) await adopt(source, shape);
  return gaps;
}

function reshape(scratch: Database, spec: EntitySpec) {
  return inTransaction(scratch, async () => applyShape(scratch, await lockShape(scratch, "ods", spec)));
}

/** Ids are not in any file, so the replay mints from the target's register of them. */
async function copyIds(db: Database, scratch: Database, feed: string): Promise<void> {
  const statement = sql`select key_digest, id from ${db.dialect.table(IDS.table)} where feed = ${feed}`;
  await inTransaction(scratch, async () => {
    for await (const { rows } of db.stream(statement))
      await insertRows(
        scratch,
        IDS,
        rows.map(([digest, id]) => ({ feed, key_digest: digest!, id: id! })),
      );
  });
}

async function replayLoad(replay: Replay, found: Extract, load: Load, previous: Load | null, isLast: boolean) {
  const { db, scratch, context } = replay;
  const { spec } = found;
  const extract = { ...found, spec: { ...withKeyLengths(db.dialect, spec), maxRejects: { percent: 100 } } };
  const baseline = await openBaseline(scratch, spec, load, previous);
  const judging = { ...context, loadId: load.id, baseline: previous && baseline, waived: ["mass-delete" as const] };

  async function apply({ bodyDigest, counts }: Findings, changes: Changes | null): Promise<boolean> {
    if (!changes || !counts || bodyDigest !== load.bodyDigest) return false;
    if (COUNT_COLUMNS.some((name) => counts[name] !== load.counts[name])) {
      replay.onFinding(
        `${load.file} (${feedName(load)}, ${load.date}) gives ${countsInWords(counts)}, ` +
          `but its load recorded ${countsInWords(load.counts)}.`,
      );
    }
    const { rows, opened, closings } = changes;
    await inTransaction(scratch, async () => {
      await closeVersions(scratch, spec, load, closings);
      const versions = { count: opened, blocks: selectRows(rows, "opened"), rowsBefore: baseline.rows };
      await openVersions(scratch, spec, { spec, madeBy: "gateway" }, load, versions);
      if (!isLast)
        await baseline.update({ load, before: changes.baseline, opened: openedFingerprints(rows), closed: closings });
    });
    if (isLast) await replay.onImport(load, spec, selectRows(rows, spec.import === "all" ? "accepted" : "opened"));
    return true;
  }

  const asThen = { ...context, lenient: lenientLookups(spec, load.waived), replaying: load };
  return withLookups(db, extract, asThen, (lookups) => judgeFile(extract, { ...judging, ...lookups }, apply));
}

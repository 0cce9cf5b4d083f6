// Works out everything that a repair touches. It changes nothing, and reads no file.
import { createHash } from "node:crypto";
import { fileByKey, type FileRecord, selectFiles } from "../control/files.js";
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { checkUpToDate } from "../intake/home-target.js";
import { needsFile } from "../load/import-rows.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { type Load, loadBefore, loadsFrom, specOfLoad } from "../warehouse/loads.js";
import { planShape, readShape } from "../warehouse/shape.js";
import type { Target } from "../warehouse/target.js";
import { withDependants, type Change } from "./dependants.js";

/** What a repair is planned against. */
export interface RepairContext {
  home: Home;
  specs: Specs;
  db: Database;
}

/** What a repair is made with. */
export interface RepairSession {
  home: Home;
  specs: Specs;
  target: Target;
}

export interface FeedPlan extends Change {
  /** The loads to undo, oldest first. */
  loads: Load[];
  /** The home's files for those dates. Where the target was restored, they are not those of `loads`. */
  files: FileRecord[];
  /** The last load that stays. */
  kept: Load | null;
  /** Whether that load's import rows can only be had from its file. */
  keptNeedsFile: boolean;
}

export interface Plan {
  /** `reload` is the gateway's own, after a late parent. */
  action: "rewind" | "replace" | "rebuild" | "retry" | "reload";
  /** As typed after the action. */
  subject: string;
  /** Parents first. */
  feeds: FeedPlan[];
  /** Entities whose tables start again, empty. */
  remade: EntitySpec[];
  /** What `replace` or `retry` is about: each file, and then any other shares of it. */
  newcomers: Newcomer[];
  /** For a rewind to the middle of a date, which undoes all of the date: its files that load again. */
  reloaded?: FileRecord[];
  /** Loads that are undone only because a later file of their date is, and will come out the same. */
  unchanged?: Load[];
  /** For the preview: what the planner has chosen, or left out. */
  notes?: string[];
}

export interface Newcomer {
  record: FileRecord;
  /** The loads whose place it takes. */
  replaces: Load[];
}

export type Planner = (context: RepairContext) => Promise<Plan>;

export class OutOfDate extends UsageError {
  constructor() {
    super("Files have loaded or changed since this was listed, so nothing was changed. Ask again.");
  }
}

/** The specs that the plan's files load under, parents first. */
export function replayedSpecs({ entities }: Specs, { action, feeds, remade, reloaded = [] }: Plan): EntitySpec[] {
  const touched = new Set((action === "rewind" ? reloaded : [...feeds, ...remade]).map(({ entity }) => entity));
  return [...entities.values()].filter(({ entity }) => touched.has(entity));
}

/** These changes and all that depends on them. Feeds that the target is out of step with are refused. */
export async function planFeeds(context: RepairContext, changes: Change[]): Promise<FeedPlan[]> {
  const all = await withDependants(context, changes);
  for (const feed of all) await checkUpToDate(context.home, context.db, feed);
  return describeFeeds(context, all);
}

export async function describeFeeds({ home, specs, db }: RepairContext, changes: Change[]): Promise<FeedPlan[]> {
  const feeds: FeedPlan[] = [];
  for (const change of changes) {
    const loads = await loadsFrom(db, change, change.from);
    // A file whose load committed just before a crash is still recorded as held.
    const held = loads.map((load) => ownFileOf(home, load)).filter(({ status }) => status === "held");
    const files = [...loadedFiles(home, change, change.from), ...held];
    const kept = await loadBefore(db, change, change.from);
    const keptNeedsFile = kept !== null && needsFile((await specOfLoad(db, kept))!, kept);
    feeds.push({ ...change, loads, files, kept, keptNeedsFile });
  }
  const entities = [...specs.entities.keys()];
  const place = (feed: Feed) => `${String(entities.indexOf(feed.entity) + 1).padStart(9)} ${feedName(feed)}`;
  return feeds.sort((a, b) => (place(a) < place(b) ? -1 : 1));
}

export function loadedFiles(home: Home, { entity, source }: Feed, from: IsoDate): FileRecord[] {
  const clause = "WHERE status = 'loaded' AND entity = ? AND source IS ? AND date >= ? ORDER BY date, sequence";
  return selectFiles(home, clause, entity, source, from);
}

export const fileOfLoad = (home: Home, { fileKey }: Load) => fileByKey(home, fileKey);

export function ownFileOf(home: Home, load: Load): FileRecord {
  const record = fileOfLoad(home, load);
  if (record) return record;
  const feed = feedName(load);
  throw new UsageError(
    `The load of ${feed} for ${load.date}, from ${load.file}, was made by another home, which keeps its file. ` +
      `Nothing was changed. Rewind ${feed} past that date in that home first, and retry its files there afterwards.`,
  );
}

/** Files that are to load again need a sound spec, and tables that can follow it. */
export async function checkTables({ specs, db }: RepairContext, feeds: Feed[]): Promise<void> {
  for (const entity of new Set(feeds.map((feed) => feed.entity))) {
    if (!specs.entities.has(entity) && specs.broken.length === 0)
      throw new UsageError(`${entity} looked these rows up, so it must load again too. Put its spec back first.`);
    await planShape(db, "ods", specOf(specs, entity), await readShape(db, "ods", entity));
  }
}

export function specOf({ entities, broken }: Specs, entity: string): EntitySpec {
  const spec = entities.get(entity);
  if (spec) return spec;
  const unreadable = broken.find((file) => file.entity === entity || file.entity === null);
  throw new UsageError(
    unreadable?.message ?? `There is no spec for ${entity}. The entities are ${[...entities.keys()].join(", ")}.`,
  );
}

/** Differs whenever the plan would touch other loads or files. */
export function tokenOf({ feeds, remade, newcomers }: Plan): string {
  const ids = (list: { id: number }[]) => list.map(({ id }) => id);
  const touched = feeds.map((feed) => [feedName(feed), feed.from, ids(feed.loads), ids(feed.files)]);
  return digest([touched, remade.map(({ entity }) => entity), newcomers.map(({ record }) => record.id)]);
}

export const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

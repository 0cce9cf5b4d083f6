// Gives the judge the parent rows that a file's lookups ask for.
import type { Cell, Database } from "../db/database.js";
import { sharersOf } from "../format/delivery/shares.js";
import type { Extract } from "../format/extract.js";
import type { Lookups } from "../judge/judge-file.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { FIRST_DATE } from "../values/dates.js";
import { distinctFeeds, type Feed } from "../values/feed.js";
import type { ProblemCode } from "../values/problem.js";
import { versionsSeenBy, type Viewpoint } from "../warehouse/seen-by-load.js";
import { lockEntity, lockFeed, readShape } from "../warehouse/shape.js";
import type { LoadContext } from "./context.js";
import { sourcesSeen } from "./order.js";
import { withOwnRows } from "./own-rows.js";
import { parentCopies } from "./parent-copies.js";

export function parentsOf(spec: EntitySpec, specs: Specs): EntitySpec[] {
  return [...specs.entities.values()].filter(
    ({ entity }) => entity !== spec.entity && spec.lookups.some((lookup) => lookup.entity === entity),
  );
}

/**
 * The parents that have a share in the same file. Where a date has several such files, each is looked up as that file
 * left it, and not as the date's last one did.
 */
export function parentsInFile(spec: EntitySpec, file: string, specs: Specs): string[] {
  const sharers = spec.sequence === undefined ? [] : sharersOf(file, specs).map(({ entity }) => entity);
  if (!sharers.includes(spec.entity)) return [];
  return parentsOf(spec, specs).flatMap(({ entity }) => (sharers.includes(entity) ? entity : []));
}

export function hasDependants({ entities }: Specs): boolean {
  return [...entities.values()].some((spec) => spec.lookups.some(({ entity }) => entity !== spec.entity));
}

/** The feeds that a file of this source looks up. */
export function parentFeeds(spec: EntitySpec, source: string | null, specs: Specs): Feed[] {
  return parentsOf(spec, specs).flatMap((parent) =>
    (sourcesSeen(parent, source) ?? [null]).map((seen) => ({ entity: parent.entity, source: seen })),
  );
}

/** Among a file's approvals, this marks one whose rejected rows were given another chance after it had loaded. */
export const SEES_LATER_PARENTS: ProblemCode = "no-parent";

/** The lookups in which such a file also finds parents that came after its date. */
function lenientLookups({ lookups }: EntitySpec, waived: ProblemCode[]): string[] {
  if (!waived.includes(SEES_LATER_PARENTS)) return [];
  return lookups.filter(({ missing, asOf }) => missing !== "allow" && asOf !== "latest").map(({ name }) => name);
}

/** Whether a file can find rows of this parent that are dated after the file itself. */
export function seesLaterDates(spec: EntitySpec, parent: string, waived: ProblemCode[]): boolean {
  const lenient = lenientLookups(spec, waived);
  return spec.lookups.some(
    ({ name, entity, asOf }) => entity === parent && (asOf !== "file" || lenient.includes(name)),
  );
}

/** Where a file's parents are read. */
interface Parents {
  holderOf(entity: string): Database;
  /** The file's approvals. */
  waived: ProblemCode[];
  /** The parents are as this earlier load saw them. */
  asSeenBy?: Viewpoint;
}

/**
 * Keeps the parents of these feeds from loading until the transaction ends. A parent's load then either is seen, or gets
 * a higher id than its dependant's, which is how a late one is found.
 */
export async function lockParents(db: Database, feeds: { spec: EntitySpec; source: string | null }[], specs: Specs) {
  const seen = feeds.flatMap(({ spec, source }) => parentFeeds(spec, source, specs));
  for (const entity of new Set(seen.map((feed) => feed.entity))) await lockEntity(db, "ods", entity, "shared");
  for (const feed of distinctFeeds(seen)) await lockFeed(db, feed, "shared");
}

/** With null `parents`, only the file's own rows are found. */
export async function withLookups<Result>(
  extract: Extract,
  parents: Parents | null,
  context: LoadContext,
  use: (lookups: Lookups) => Promise<Result>,
): Promise<Result> {
  const { spec, manifest } = extract;
  const read = parents?.asSeenBy ? versionsSeenBy(parents.asSeenBy, parentCopies()) : parentCopies();
  const lenient = lenientLookups(spec, parents?.waived ?? []);
  const byName = new Map(spec.lookups.map((lookup) => [lookup.name, lookup]));
  const shapes = new Map<string, EntitySpec | undefined>();
  for (const { entity } of spec.lookups)
    shapes.set(entity, parents ? (await readShape(parents.holderOf(entity), "ods", entity))?.spec : undefined);

  async function fetchVersions(name: string, keys: string[][]) {
    const { entity, reads, asOf } = byName.get(name)!;
    const parent = shapes.get(entity);
    if (!parents || !parent) return [];
    const db = parents.holderOf(entity);
    const sources = sourcesSeen(context.specs.entities.get(entity) ?? parent, manifest.source);
    const at = asOf === "file" ? { date: manifest.date } : asOf === "latest" ? asOf : "always";
    const versions = await read(db, { parent, sources, reads, at }, keys);
    if (!lenient.includes(name)) return versions;
    const all = at === "always" ? versions : await read(db, { parent, sources, reads, at: "always" }, keys);
    return [...versions, ...firstLaterVersions(all, manifest.date)];
  }

  return shapes.has(spec.entity) ? withOwnRows(extract, context, fetchVersions, use) : use({ fetchVersions });
}

/** For each key that had no version on the date, its first one afterwards, as if that had always been in force. */
function firstLaterVersions(versions: Cell[][], date: IsoDate): Cell[][] {
  const firsts = new Map<Cell, Cell[]>();
  for (const version of versions) {
    const [key, from, to] = version as [string, IsoDate, IsoDate | null];
    if ((to === null || to > date) && (!firsts.has(key) || from < firsts.get(key)![1]!)) firsts.set(key, version);
  }
  return [...firsts.values()].filter(([, from]) => from! > date).map(([key, , ...rest]) => [key!, FIRST_DATE, ...rest]);
}

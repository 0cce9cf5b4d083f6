// The ledger: a row for each load, committed with its rows. After a crash it is the truth.
import { createHash } from "node:crypto";
import sql, { type Sql } from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Counts, type Feed } from "../values/feed.js";
import type { ProblemCode } from "../values/problem.js";
import type { Slot } from "../values/slot.js";
import { dateValue } from "./layout.js";
import { COUNT_COLUMNS, LOADS, ofFeed, SPECS, utcNow } from "./own-tables.js";
import { insertRows } from "./statements.js";

export interface Load extends Feed {
  id: number;
  from: IsoDate;
  date: IsoDate;
  /** Its place among its date's loads, where the feed has several. */
  sequence: number | null;
  /** How many parts it came in, if it did. */
  parts: number | null;
  file: string;
  fileKey: string;
  /** Only a `loaded` one is in force. */
  status: "loaded" | "rewound" | "replaced";
  counts: Counts;
  /** Rows that loaded with a warning. */
  warned: number;
  /** Rows that it put in the import table. */
  imported: number;
  /** The feed's current rows after it. */
  currentRows: number;
  waived: ProblemCode[];
  bodyDigest: string;
  specDigest: string;
  /** In UTC. */
  startedAt: string;
  finishedAt: string;
}

export type NewLoad = Omit<Load, "status" | "specDigest" | "finishedAt">;

/** How many versions a load opened. */
export const openedBy = ({ counts }: Pick<Load, "counts">): number => counts.inserted + counts.updated;

/** The loads that meet a condition on `gateway_loads`, which may end in an ORDER BY. */
export async function readLoads(db: Database, where: Sql): Promise<Load[]> {
  const rows = await db.query<Record<string, string>>(
    sql`select * from ${db.dialect.table(LOADS.table)} where ${where}`,
  );
  return rows.map((row) => ({
    id: Number(row.id),
    entity: row.entity!,
    source: row.source ?? null,
    from: row.date_from!,
    date: row.date!,
    sequence: row.sequence == null ? null : Number(row.sequence),
    parts: row.parts == null ? null : Number(row.parts),
    file: row.file!,
    fileKey: row.file_key!,
    status: row.status as Load["status"],
    counts: Object.fromEntries(COUNT_COLUMNS.map((name) => [name, Number(row[name])])) as Record<keyof Counts, number>,
    warned: Number(row.warned),
    imported: Number(row.imported),
    currentRows: Number(row.current_rows),
    waived: (row.waived?.split(",") ?? []) as ProblemCode[],
    bodyDigest: row.body_digest!,
    specDigest: row.spec_digest!,
    startedAt: row.started_at!,
    finishedAt: row.finished_at!,
  }));
}

export const inForce = (feed: Feed): Sql => sql`${ofFeed(feed)} and status = 'loaded'`;

/** A repair loads every later file again, so the ids of a feed's loads in force rise with their dates and numbers. */
export const IN_ORDER = sql`order by "date", id`;

export async function latest(db: Database, where: Sql): Promise<Load | null> {
  return (await readLoads(db, sql`${where} order by "date" desc, id desc ${db.dialect.limit(1)}`))[0] ?? null;
}

export const lastLoad = (db: Database, feed: Feed) => latest(db, inForce(feed));

export const loadOfFile = (db: Database, fileKey: string) =>
  latest(db, sql`file_key = ${fileKey} and status = 'loaded'`);

export function loadInSlot(db: Database, feed: Feed, { date, sequence }: Slot): Promise<Load | null> {
  const numbered = sequence == null ? sql`1 = 1` : sql`("sequence" is null or "sequence" = ${sequence})`;
  return latest(db, sql`${inForce(feed)} and "date" = ${dateValue(db.dialect, date)} and ${numbered}`);
}

export const loadBefore = (db: Database, feed: Feed, date: IsoDate) =>
  latest(db, sql`${inForce(feed)} and "date" < ${dateValue(db.dialect, date)}`);

/** In force or not, newest first. Sorted here, or SQLite would go through the whole feed by the index that gives the order. */
export const loadsOfBody = async (db: Database, feed: Feed, digest: string): Promise<Load[]> =>
  (await readLoads(db, sql`${ofFeed(feed)} and body_digest = ${digest}`)).sort((a, b) => b.id - a.id);

/** A feed's loads in force for a date and every later one, oldest first. */
export function loadsFrom(db: Database, feed: Feed, from: IsoDate): Promise<Load[]> {
  return readLoads(db, sql`${inForce(feed)} and "date" >= ${dateValue(db.dialect, from)} ${IN_ORDER}`);
}

/** The id of the last load in force of each of an entity's feeds, by the feed's name. */
export async function lastLoadIds(db: Database, entity: string): Promise<Record<string, number>> {
  const rows = await db.query<{ source: string | null; id: string }>(
    sql`select source, max(id) as id from ${db.dialect.table(LOADS.table)}
        where entity = ${entity} and status = 'loaded' group by source`,
  );
  return Object.fromEntries(rows.map(({ source, id }) => [feedName({ entity, source }), Number(id)]));
}

export async function nextLoadId(db: Database): Promise<number> {
  return Number((await db.query<{ id: string }>(db.dialect.nextLoadId))[0]!.id);
}

/** The spec that a load ran under. */
export async function specOfLoad(db: Database, { specDigest }: Pick<Load, "specDigest">): Promise<EntitySpec | null> {
  const [row] = await db.query<{ spec: string }>(
    sql`select spec from ${db.dialect.table(SPECS.table)} where digest = ${specDigest}`,
  );
  return row ? (JSON.parse(row.spec) as EntitySpec) : null;
}

export const specDigestOf = (spec: EntitySpec): string =>
  createHash("sha256").update(JSON.stringify(spec)).digest("hex");

/** Keeps a spec that a load runs under, and returns its digest. */
export async function recordSpec(db: Database, spec: EntitySpec): Promise<string> {
  const specDigest = specDigestOf(spec);
  if (!(await specOfLoad(db, { specDigest })))
    await insertRows(db, SPECS, [{ digest: specDigest, spec: JSON.stringify(spec) }]);
  return specDigest;
}

export async function recordLoad(db: Database, spec: EntitySpec, load: NewLoad) {
  const specDigest = await recordSpec(db, spec);
  const { id, entity, source, date, sequence, parts, file, counts, warned, imported } = load;
  await insertRows(db, LOADS, [
    {
      ...{ id, entity, source, date, sequence, parts, file, ...counts, warned, imported },
      date_from: load.from,
      status: "loaded",
      current_rows: load.currentRows,
      started_at: load.startedAt,
      finished_at: utcNow(),
      waived: load.waived.join(",") || null,
      file_key: load.fileKey,
      body_digest: load.bodyDigest,
      spec_digest: specDigest,
    },
  ]);
}

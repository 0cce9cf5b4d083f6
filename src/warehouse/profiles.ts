// Each load's profile, which commits with its rows and goes when it is undone.
import sql, { type Sql } from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import type { Problem } from "../values/problem.js";
import type { Profile } from "../values/profile.js";
import { dateValue, LOAD_ID } from "./layout.js";
import { inForce } from "./loads.js";
import { LOADS, PROFILES } from "./own-tables.js";
import { insertRows } from "./statements.js";

/** As much of a ledger row as a feed's past is told by. */
export interface PastLoad {
  id: number;
  from: IsoDate;
  date: IsoDate;
  received: number;
  inserted: number;
  updated: number;
  deleted: number;
  specDigest: string;
}

/** A feed's last loads in force, oldest first. */
export async function pastLoads(db: Database, feed: Feed, most: number, within?: { from: IsoDate; to: IsoDate }) {
  const { dialect } = db;
  const dated: Sql = within
    ? sql`"date" between ${dateValue(dialect, within.from)} and ${dateValue(dialect, within.to)}`
    : sql`1 = 1`;
  const rows = await db.query<Record<string, string>>(
    sql`select id, date_from, "date", received, inserted, updated, deleted, spec_digest from ${dialect.table(LOADS.table)}
        where ${inForce(feed)} and ${dated} order by "date" desc, id desc ${dialect.limit(most)}`,
  );
  return rows.reverse().map((row): PastLoad => ({
    id: Number(row.id),
    from: row.date_from!,
    date: row.date!,
    received: Number(row.received),
    inserted: Number(row.inserted),
    updated: Number(row.updated),
    deleted: Number(row.deleted),
    specDigest: row.spec_digest!,
  }));
}

export interface RecordedProfile {
  profile: Profile;
  /** These must quote no value. They are kept for a home that crashes before it has recorded them. */
  warnings: Problem[];
}

export function recordProfile(db: Database, loadId: number, { profile, warnings }: RecordedProfile): Promise<void> {
  const row = { profile: JSON.stringify(profile), warnings: warnings.length > 0 ? JSON.stringify(warnings) : null };
  return insertRows(db, PROFILES, [{ load_id: loadId, ...row }]);
}

/** By load. One from before profiles were kept has none. */
export async function readProfiles(db: Database, loadIds: number[]): Promise<[number, Profile][]> {
  if (loadIds.length === 0) return [];
  const ids = db.dialect.rows(
    [LOAD_ID],
    loadIds.map((id) => [id]),
  );
  const rows = await db.query<Record<"load_id" | "profile", string>>(
    sql`select load_id, "profile" from ${db.dialect.table(PROFILES.table)} where load_id in (select _load_id from ${ids} as k)`,
  );
  return rows.map((row) => [Number(row.load_id), JSON.parse(row.profile) as Profile]);
}

export async function recordedWarnings(db: Database, loadId: number): Promise<Problem[]> {
  const [row] = await db.query(sql`select warnings from ${db.dialect.table(PROFILES.table)} where load_id = ${loadId}`);
  return JSON.parse(row?.warnings ?? "[]") as Problem[];
}

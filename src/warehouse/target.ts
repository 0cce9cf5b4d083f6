import { randomUUID } from "node:crypto";
import sql, { raw, type Sql } from "sql-template-tag";
import { connect } from "../db/connect.js";
import type { Area, Database, TargetConfig } from "../db/database.js";
import { UsageError } from "../values/errors.js";
import { MIGRATIONS } from "./migrations.js";
import { VERSIONS } from "./own-tables.js";
import { explainDbError } from "./error-advice.js";
import { changeTables, inTransaction } from "./statements.js";

/** An open target, with the gateway's own tables up to date. It does one load at a time. */
export interface Target {
  config: TargetConfig;
  /** Random, and given when the gateway first made its tables there. */
  id: string;
  db: Database;
  /** The connection for the import tables. On a server that is `db`. */
  imports(): Promise<Database>;
  close(): Promise<void>;
}

export async function openTarget(config: TargetConfig): Promise<Target> {
  const { db, id } = await openArea(config, "ods");
  let other: Database | undefined;
  return {
    config,
    id,
    db,
    imports: async () => (db.dialect.hasBothAreas ? db : (other ??= (await openArea(config, "imp")).db)),
    async close() {
      await Promise.all([other?.close(), db.close()]);
    },
  };
}

export async function openArea(config: TargetConfig, area: Area): Promise<{ db: Database; id: string }> {
  const db = await connect(config, area);
  try {
    for (const each of db.dialect.hasBothAreas ? (["ods", "imp"] as const) : [area]) await migrate(db, each);
    return { db, id: (await readVersion(db, area))!.id };
  } catch (error) {
    await db.close();
    const explained = explainDbError(db.dialect, error);
    throw explained ? new Error(explained, { cause: error }) : error;
  }
}

async function migrate(db: Database, area: Area): Promise<void> {
  if ((await pendingMigrations(db, area)).length === 0) return;
  await inTransaction(db, async () => {
    await db.lock("migrations", "exclusive");
    await changeTables(db, await pendingMigrations(db, area), "The gateway's own tables");
  });
}

/** The target's identity through any connection, or null if the gateway has not made its tables there yet. */
export async function targetIdOf(db: Database): Promise<string | null> {
  return (await readVersion(db, "ods"))?.id ?? null;
}

async function readVersion(db: Database, area: Area) {
  const { table } = VERSIONS[area];
  if (!(await db.columnsOf(table))) return undefined;
  const [row] = await db.query<{ id: string; version: string }>(
    sql`select id, version from ${db.dialect.table(table)}`,
  );
  return row;
}

/** The statements, free of parameters, that bring an area's own tables up to date. */
export async function pendingMigrations(db: Database, area: Area): Promise<Sql[]> {
  const { dialect } = db;
  const migrations = MIGRATIONS[area];
  const version = Number((await readVersion(db, area))?.version ?? 0);
  if (version > migrations.length) {
    throw new UsageError(
      `The target's ${area} tables are at version ${version}, and this gateway knows only version ${migrations.length}. ` +
        "A newer gateway has used them: upgrade this one.",
    );
  }
  if (version === migrations.length) return [];
  const table = dialect.table(VERSIONS[area].table);
  const latest = raw(String(migrations.length));
  return [
    ...(version === 0 && area === "ods" ? dialect.createAreas : []),
    ...migrations.slice(version).flatMap((migration) => migration(dialect)),
    version === 0
      ? sql`insert into ${table} (id, version) values (${raw(`'${randomUUID()}'`)}, ${latest})`
      : sql`update ${table} set version = ${latest}`,
  ];
}

// Runs a suite on every kind of target. docs/targets.md says how to add the two that CI lacks.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { raw } from "sql-template-tag";
import { afterAll, describe, inject } from "vitest";
import { connect } from "../../src/db/connect.js";
import type { Cell, ServerConfig, TargetConfig } from "../../src/db/database.js";

export type TargetName = "sqlite" | "postgres" | "citus" | "mssql";

export interface FreshTarget {
  /** The lines for `gateway.yaml`; none for SQLite. */
  yaml: string;
  config: TargetConfig;
}

export interface Target {
  name: TargetName;
  /** A new, empty database, dropped after the suite. SQLite's is in `home`'s data folder, if a home is given. */
  fresh(home?: string): Promise<FreshTarget>;
}

const SERVERS = {
  postgres: inject("postgresUrl"),
  citus: process.env.GATEWAY_TEST_CITUS,
  mssql: process.env.GATEWAY_TEST_MSSQL,
};

export function serverConfig(url: string): ServerConfig {
  const engine = url.startsWith("mssql:") ? "mssql" : "postgres";
  return { engine, url, schemas: { imp: "imp", ods: "ods" }, distributed: false };
}

export function withUrl(url: string, parts: Partial<URL>) {
  return Object.assign(new URL(url), parts).href;
}

/** Runs statements as a DBA would, and returns the rows of the last. */
export async function administer(url: string, ...statements: string[]): Promise<Record<string, Cell>[]> {
  const database = await connect(serverConfig(url), "ods");
  try {
    let rows: Record<string, Cell>[] = [];
    for (const statement of statements) rows = await database.query(raw(statement));
    return rows;
  } finally {
    await database.close();
  }
}

type CleanUp = () => unknown;

async function createDatabase(url: string, name: string, cleanUps: CleanUp[]): Promise<string> {
  const mssql = url.startsWith("mssql:");
  // Babelfish fails one of two databases made or dropped at once.
  const alone = mssql ? ["EXEC sp_getapplock 'gateway tests', 'Exclusive', 'Session', -1"] : [];
  await administer(url, ...alone, `CREATE DATABASE ${name}`);
  cleanUps.push(() => administer(url, ...alone, `DROP DATABASE ${name}${mssql ? "" : " WITH (FORCE)"}`));
  return withUrl(url, { pathname: name });
}

/** A Citus database must be made on every node, and then told of the workers. */
async function createCluster(url: string, name: string, cleanUps: CleanUp[]): Promise<string> {
  const workers = await administer(url, "SELECT node_name, node_port FROM citus_get_active_worker_nodes()");
  for (const node of [url, ...workers.map((w) => withUrl(url, { host: `${w.node_name}:${w.node_port}` }))]) {
    await administer(await createDatabase(node, name, cleanUps), "CREATE EXTENSION citus");
  }
  const coordinator = new URL(withUrl(url, { pathname: name }));
  // Adding a node rewrites its roles, which every database shares, so suites take turns.
  const turn = await connect(serverConfig(url), "ods");
  try {
    await turn.begin();
    await turn.lock("adding nodes", "exclusive");
    await administer(
      coordinator.href,
      `ALTER DATABASE ${name} SET citus.shard_count = 4`,
      `SELECT citus_set_coordinator_host('${coordinator.hostname}', ${coordinator.port || 5432})`,
      ...workers.map((worker) => `SELECT citus_add_node('${worker.node_name}', ${worker.node_port})`),
    );
  } finally {
    await turn.close();
  }
  return coordinator.href;
}

async function freshTarget(name: TargetName, home: string | undefined, cleanUps: CleanUp[]): Promise<FreshTarget> {
  if (name === "sqlite") {
    const folder = home ? join(home, "data") : mkdtempSync(join(tmpdir(), "gateway-sqlite-"));
    if (!home) cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
    return { yaml: "", config: { engine: "sqlite", folder } };
  }
  const distributed = name === "citus";
  const create = distributed ? createCluster : createDatabase;
  const url = await create(SERVERS[name]!, `gateway_test_${randomBytes(6).toString("hex")}`, cleanUps);
  return {
    yaml: `target: { url: "${url}"${distributed ? ", distributed: true" : ""} }\n`,
    config: { ...serverConfig(url), distributed },
  };
}

export function describeTargets(
  title: string,
  suite: (target: Target) => void,
  names: TargetName[] = ["sqlite", "postgres", "citus", "mssql"],
): void {
  for (const name of names) {
    // A cluster, and Babelfish above all, take long over each new connection.
    const patience = name === "citus" || name === "mssql" ? { timeout: 1_800_000 } : {};
    describe.skipIf(name !== "sqlite" && !SERVERS[name])(`${title} on ${name}`, patience, () => {
      const cleanUps: CleanUp[] = [];
      afterAll(async () => {
        for (const cleanUp of cleanUps) await cleanUp();
      });
      suite({ name, fresh: (home) => freshTarget(name, home, cleanUps) });
    });
  }
}

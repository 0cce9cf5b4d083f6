import { raw } from "sql-template-tag";
import { expect, onTestFinished } from "vitest";
import { connect } from "../../src/db/connect.js";
import type { Cell, Database, ServerConfig, TargetConfig } from "../../src/db/database.js";
import { CUSTOMER_SPEC, makeHome, type Result, until } from "../support/home.js";
import { administer, serverConfig, type Target } from "../support/targets.js";

export type Select = (...statements: string[]) => Promise<Cell[][][]>;

async function selectOn(database: Database, statements: string[]): Promise<Cell[][][]> {
  const results = [];
  for (const statement of statements) results.push((await database.query(raw(statement))).map(Object.values));
  return results;
}

/** The rows of each statement as the target spells them, over one connection. */
export async function select(config: TargetConfig, ...statements: string[]): Promise<Cell[][][]> {
  const database = await connect(config, "read");
  return selectOn(database, statements).finally(database.close);
}

/**
 * A reader whose snapshot is of this moment, and who runs `look` later. Like `pg_dump`, it has read no entity's table
 * by then. Only Citus takes a snapshot on each worker, when that is first asked.
 */
export async function holdSnapshot<Seen>(config: TargetConfig, look: (select: Select) => Promise<Seen>) {
  const isMssql = config.engine === "mssql";
  const database = await connect(config, isMssql ? "ods" : "read");
  let closed: Promise<void> | undefined;
  const release = () => (closed ??= database.close());
  onTestFinished(release);
  if (isMssql) await database.execute(raw("SET TRANSACTION ISOLATION LEVEL SNAPSHOT"));
  await database.begin();
  await selectOn(database, ["SELECT id FROM ods.gateway_target", "SELECT id FROM imp.gateway_target"]);
  const read = () => look((...statements) => selectOn(database, statements));
  if ("distributed" in config && config.distributed) await read();
  return { read, release };
}

export const CUSTOMER = { "spec/customer.yaml": CUSTOMER_SPEC };

/** A home whose target is a new database. Call it inside a test. */
export async function homeOn(target: Target, files: Record<string, string> = CUSTOMER) {
  const home = makeHome(files);
  const { yaml, config } = await target.fresh(home.dir);
  home.write("gateway.yaml", yaml);
  return {
    ...home,
    yaml,
    config,
    url: (config as ServerConfig).url,
    rows: async (statement: string) => (await select(config, statement))[0],
  };
}

export function statusesOf(result: Result, exitStatus: number): string[] {
  expect(result.status, result.stderr).toBe(exitStatus);
  return result.json.map((file) => file.status);
}

/** The lines of a CUSTOMER file. */
export const customers = (count: number, name = "Ada") => [
  "ID|NAME",
  ...Array.from({ length: count }, (_, i) => `${i + 1}|${name}`),
];

/** As psql or sqlcmd would. */
export async function runScript(config: TargetConfig, script: string): Promise<void> {
  const database = await connect(config, "ods");
  try {
    for (const part of script.split(config.engine === "mssql" ? "\nGO" : ";\n")) await database.execute(raw(part));
  } finally {
    await database.close();
  }
}

/** Another client, in a transaction that has run these statements. */
export async function rival(url: string, ...statements: string[]) {
  const database = await connect(serverConfig(url), "ods");
  onTestFinished(() => database.close());
  await database.begin();
  for (const statement of statements) await database.execute(raw(statement));
  return database;
}

export const waiting = (url: string, count: number) =>
  until(
    async () =>
      (
        await administer(
          url,
          "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
        )
      ).length === count,
  );

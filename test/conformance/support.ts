import { raw } from "sql-template-tag";
import { expect } from "vitest";
import { connect } from "../../src/db/connect.js";
import type { Cell, ServerConfig, TargetConfig } from "../../src/db/database.js";
import { CUSTOMER_SPEC, makeHome, type Result } from "../support/home.js";
import type { Target } from "../support/targets.js";

/** The rows of each statement as the target spells them, over one connection. */
export async function select(config: TargetConfig, ...statements: string[]): Promise<Cell[][][]> {
  const database = await connect(config, "read");
  try {
    const results = [];
    for (const statement of statements) results.push((await database.query(raw(statement))).map(Object.values));
    return results;
  } finally {
    await database.close();
  }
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

// DuckDB, as a writer and reader of Parquet and JSON that shares no code with the gateway.
import { execFileSync, spawnSync } from "node:child_process";

const PROGRAM = process.env.GATEWAY_TEST_DUCKDB ?? "duckdb";

export const hasDuckDb = spawnSync(PROGRAM, ["--version"]).status === 0;
if (!hasDuckDb && process.env.CI === "true") throw new Error("DuckDB is not installed. See .ci/run.");

/** The rows of the statements, an object each. */
export function duckDb(statements: string): any[] {
  const settings = "set autoinstall_known_extensions = false; set threads = 1;";
  const output = execFileSync(PROGRAM, ["-no-init", "-jsonlines", "-c", settings + statements], { maxBuffer: 2 ** 28 });
  return String(output)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

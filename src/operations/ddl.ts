import type { Home } from "../home/home.js";
import { specFaults, type Fault } from "../intake/fault.js";
import { connectToTarget } from "../intake/home-target.js";
import { readSpecs } from "../spec/read-specs.js";
import { pendingChanges } from "../warehouse/ddl.js";

/** sqlcmd starts with quoted names off, and SQL Server makes a view only in a batch of its own. */
function scriptOf({ settings }: Home, statements: string[]): string {
  if (statements.length === 0) return "-- The tables are up to date.";
  if (settings.target.engine !== "mssql") return statements.map((statement) => `${statement};`).join("\n");
  return ["SET QUOTED_IDENTIFIER, ANSI_NULLS ON", ...statements].map((statement) => `${statement};\nGO`).join("\n");
}

/** The statements that the next loads would run to make or change tables, singly and as a script for a DBA. */
export async function ddl(home: Home): Promise<{ statements: string[]; script: string; faults: Fault[] }> {
  const specs = readSpecs(home.dir, home.settings);
  const statements = await pendingChanges((area) => connectToTarget(home, area), specs);
  return { statements, script: scriptOf(home, statements), faults: specFaults(specs) };
}

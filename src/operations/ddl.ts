import type { Home } from "../home/home.js";
import { specFaults, type Fault } from "../intake/fault.js";
import { connectToTarget } from "../intake/home-target.js";
import { readSpecs } from "../spec/read-specs.js";
import { pendingChanges } from "../warehouse/ddl.js";

/** The statements that the next loads would run to make or change tables, singly and as a script for a DBA. */
export async function ddl(home: Home): Promise<{ statements: string[]; script: string; faults: Fault[] }> {
  const specs = readSpecs(home.dir, home.settings);
  return { ...(await pendingChanges((area) => connectToTarget(home, area), specs)), faults: specFaults(specs) };
}

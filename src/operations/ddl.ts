import type { Home } from "../home/home.js";
import { specFaults, type Fault } from "../intake/fault.js";
import { withTargetConfig } from "../intake/home-target.js";
import { readSpecs } from "../spec/read-specs.js";
import { pendingChanges } from "../warehouse/ddl.js";

/** The statements that the next loads would run to make or change tables. */
export async function ddl(home: Home): Promise<{ statements: string[]; faults: Fault[] }> {
  const specs = readSpecs(home.dir, home.settings);
  return {
    statements: await withTargetConfig(home, (config) => pendingChanges(config, specs)),
    faults: specFaults(specs),
  };
}

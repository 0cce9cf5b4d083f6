// A released version of the gateway, built from this repository's own history with today's packages.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
/** Version 0.1.0: `control.db` 6, and the target's `ods` 2 and `imp` 1. */
const COMMIT = "4251a84";

export const hasReleased = spawnSync("git", ["cat-file", "-e", `${COMMIT}^{commit}`], { cwd: ROOT }).status === 0;
if (!hasReleased && process.env.CI === "true") throw new Error(`This clone lacks commit ${COMMIT}. Fetch all history.`);
if (!hasReleased) console.warn(`This clone lacks commit ${COMMIT}, so homes that it stored are not tested.`);

let built: string | undefined;

/** The path of its command. */
export function releasedGateway(): string {
  if (built) return built;
  const folder = mkdtempSync(join(inject("scratch"), "released-"));
  const archive = execFileSync("git", ["archive", COMMIT, "package.json", "scripts", "src"], {
    cwd: ROOT,
    maxBuffer: 2 ** 28,
  });
  execFileSync("tar", ["-x", "-C", folder], { input: archive });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: folder });
  return (built = join(folder, "dist/gateway.js"));
}

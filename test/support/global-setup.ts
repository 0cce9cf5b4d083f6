// What the whole run shares: a scratch folder, and one PostgreSQL, in which each test makes a database of its own.
import { existsSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { hasPostgres, startPostgres } from "./postgres-server.js";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string | undefined;
    scratch: string;
  }
}

const RAM_DISK = "/dev/shm";

/** On a disk, half of a small command's time goes in syncing files. Setting TMPDIR keeps the tests there. */
function preferRamDisk(): void {
  if (process.env.TMPDIR || !existsSync(RAM_DISK)) return;
  const { bavail, bsize } = statfsSync(RAM_DISK);
  if (bavail * bsize > 6 * 2 ** 30) process.env.TMPDIR = RAM_DISK;
}

export default async function setUp(project: TestProject) {
  preferRamDisk();
  if (!hasPostgres && process.env.CI === "true") throw new Error("PostgreSQL is not installed. See .ci/run.");
  if (!hasPostgres) console.warn("PostgreSQL is not installed, so its tests are skipped.");
  const server = hasPostgres ? await startPostgres() : undefined;
  const scratch = mkdtempSync(join(tmpdir(), "gateway-scratch-"));
  project.provide("postgresUrl", server?.url);
  project.provide("scratch", scratch);

  function tearDown(): void {
    server?.remove();
    rmSync(scratch, { recursive: true, force: true });
  }
  // A run that is interrupted never reaches its teardown.
  process.once("exit", tearDown);
  return tearDown;
}

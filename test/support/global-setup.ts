// One PostgreSQL for the whole run. Each test that needs it makes a database of its own there.
import type { TestProject } from "vitest/node";
import { hasPostgres, startPostgres } from "./postgres-server.js";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string | undefined;
  }
}

export default async function setUp(project: TestProject) {
  if (!hasPostgres && process.env.CI === "true") throw new Error("PostgreSQL is not installed. See .ci/run.");
  if (!hasPostgres) return console.warn("PostgreSQL is not installed, so its tests are skipped.");
  const server = await startPostgres();
  project.provide("postgresUrl", server.url);
  // A run that is interrupted never reaches its teardown.
  process.once("exit", server.remove);
  return server.remove;
}

import { rmSync } from "node:fs";
import { raw } from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { applyShape, lockShape } from "../warehouse/shape.js";
import { inTransaction } from "../warehouse/statements.js";
import { openArea } from "../warehouse/target.js";
import type { Scratch } from "./writers/writer.js";

/** Lends an empty database with the gateway's own tables. Whatever a killed run left in the folder is cleared away. */
export async function withScratch<Result>(folder: string, use: (scratch: Scratch) => Promise<Result>): Promise<Result> {
  rmSync(folder, { recursive: true, force: true });
  const { db } = await openArea({ engine: "sqlite", folder }, "ods");
  try {
    // Nothing in it has to outlast a crash.
    await db.execute(raw("pragma synchronous = off"));
    await db.query(raw("pragma journal_mode = truncate"));
    return await use({ db, folder });
  } finally {
    await db.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Makes an entity's history table in a scratch database, or alters it to follow this spec. */
export async function shapeScratch(db: Database, spec: EntitySpec): Promise<void> {
  await inTransaction(db, async () => applyShape(db, await lockShape(db, "ods", spec)));
}

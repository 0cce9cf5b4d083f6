import { raw } from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { removeTree } from "../system/file-tree.js";
import { versionsDefinition } from "../warehouse/layout.js";
import { applyShape, lockShape } from "../warehouse/shape.js";
import { executeAll, inTransaction } from "../warehouse/statements.js";
import { openArea } from "../warehouse/target.js";
import type { Scratch } from "./writers/writer.js";

/** Lends an empty database with the gateway's own tables. Whatever a killed run left in the folder is cleared away. */
export async function withScratch<Result>(folder: string, use: (scratch: Scratch) => Promise<Result>): Promise<Result> {
  removeTree(folder);
  const { db } = await openArea({ engine: "sqlite", folder }, "ods");
  try {
    // Nothing in it has to outlast a crash.
    await db.execute(raw("pragma synchronous = off"));
    await db.query(raw("pragma journal_mode = truncate"));
    return await use({ db, folder });
  } finally {
    await db.close();
    removeTree(folder);
  }
}

/**
 * Makes an entity's history table in a scratch database, or alters it to follow this spec. Only lookups search its closed
 * versions, and without their index a long history replays much faster.
 */
export async function shapeScratch(db: Database, spec: EntitySpec, { isLookedUp = false } = {}): Promise<void> {
  const closed = versionsDefinition(db.dialect, spec).indexes.filter(({ whereNotNull }) => whereNotNull);
  await inTransaction(db, async () => {
    await applyShape(db, await lockShape(db, "ods", spec));
    if (!isLookedUp) await executeAll(db, closed.map(db.dialect.dropIndex));
  });
}

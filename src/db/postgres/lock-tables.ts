import pg from "pg";
import { ALTER_WAIT_MS } from "../database.js";

const LOCK_NOT_AVAILABLE = "55P03";

/**
 * Takes all of these tables for the open transaction alone, or fails. It never waits for one while it holds another,
 * since the reader that it waits for may want that one next, and the two would deadlock.
 */
export async function lockTables(client: pg.Client, tables: string[]): Promise<void> {
  const deadline = Date.now() + ALTER_WAIT_MS;
  const { rows } = await client.query("SELECT setting::int AS ms FROM pg_settings WHERE name = 'lock_timeout'");
  const serversLimit = Number(rows[0].ms);
  await client.query("SAVEPOINT locking");
  for (let inUse; (inUse = await firstInUse(client, tables));) {
    const waitMs = Math.max(1, Math.min(deadline - Date.now(), serversLimit || Infinity));
    await client.query(`ROLLBACK TO locking; SET LOCAL lock_timeout = ${waitMs}; LOCK TABLE ${inUse}`);
  }
  await client.query(`RELEASE locking; SET LOCAL lock_timeout = ${serversLimit}`);
}

/** Locks each table that is free, up to the first that is not. */
async function firstInUse(client: pg.Client, tables: string[]): Promise<string | undefined> {
  for (const table of tables) {
    try {
      await client.query(`LOCK TABLE ${table} NOWAIT`);
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE) return table;
      throw error;
    }
  }
  return undefined;
}

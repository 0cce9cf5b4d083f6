// What loads that are in force have changed, read from the history.
import type { Database } from "../../db/database.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Load } from "../../warehouse/loads.js";
import { momentAfter, rowsOn } from "../../warehouse/stored-rows.js";
import type { Tally } from "./tally.js";

export interface FeedHistory {
  db: Database;
  /** The spec that the tables have their shape from. */
  shape: EntitySpec;
  /** The feed's loads in force, oldest first. */
  loads: Load[];
}

/** Tallies the way from after `from` to after `to`. With a `weight` of -1, it is the way back. */
export async function tallyLoads(
  { db, shape, loads }: FeedHistory,
  tally: Tally,
  { from, to, weight }: { from: Load | undefined; to: Load; weight: number },
): Promise<void> {
  const since = await momentAfter(db, loads, from, from?.date ?? to.date);
  const at = await momentAfter(db, loads, to, to.date);
  for await (const rows of rowsOn(db, { shape, source: to.source, columns: tally.columns, at, since })) {
    const hasEnded = (row: (typeof rows)[number]) => Number(row.at(-1)) <= since.loadId;
    await tally.add(rows.filter(hasEnded), -weight);
    await tally.add(
      rows.filter((row) => !hasEnded(row)),
      weight,
    );
  }
}

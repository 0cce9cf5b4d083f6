// A parent as an earlier load saw it. Files that the parent has taken since must not change what that load looked up.
import sql from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import type { IsoDate } from "../values/column-type.js";
import { LAST_DATE } from "../values/dates.js";
import { endedLaterThatDay, type VersionTest } from "./closings.js";
import type { Key, readVersions, VersionsWanted } from "./keys.js";
import { dateValue } from "./layout.js";
import { loadInSlot, readLoads, type Load } from "./loads.js";
import { LOADS } from "./own-tables.js";

/** A load. `withLate` adds these parents' later loads that are not dated after it, as if those had come in time. */
export type Viewpoint = Pick<Load, "id" | "date"> & { withLate?: string[] };

/** How far a parent's feed had come. */
interface Horizon {
  /** The date of its last load then, or "" for none. */
  date: IsoDate;
  /** Set where that date has had more loads since. */
  within?: { loadId: number; endedLater: VersionTest };
}

/** For each of the entity's feeds that has loaded since. */
async function horizonsOf(db: Database, entity: string, load: Viewpoint): Promise<Map<Cell, Horizon>> {
  const isLate = load.withLate?.includes(entity) ? sql`"date" <= ${dateValue(db.dialect, load.date)}` : sql`1 = 0`;
  const feeds = await db.query<Record<"source" | "known", Cell>>(
    sql`select source, max(case when id < ${load.id} or ${isLate} then id end) as known
        from ${db.dialect.table(LOADS.table)} where entity = ${entity} and status = 'loaded'
        group by source having max(id) >= ${load.id}`,
  );
  const horizons = new Map<Cell, Horizon>();
  for (const { source, known } of feeds) {
    const [last] = known === null ? [] : await readLoads(db, sql`id = ${Number(known)}`);
    const isMidDate = last && (await loadInSlot(db, last, { date: last.date }))!.id > last.id;
    const within = isMidDate ? { loadId: last.id, endedLater: await endedLaterThatDay(db, last) } : undefined;
    horizons.set(source, { date: last?.date ?? "", within });
  }
  return horizons;
}

export function versionsSeenBy(load: Viewpoint, read: typeof readVersions): typeof readVersions {
  const known = new Map<string, Promise<Map<Cell, Horizon>>>();
  return async (db: Database, wanted: VersionsWanted, keys: Key[]) => {
    const { parent, sources, reads, at } = wanted;
    if (!known.has(parent.entity)) known.set(parent.entity, horizonsOf(db, parent.entity, load));
    const horizons = await known.get(parent.entity)!;
    const date = typeof at === "object" ? at.date : LAST_DATE;
    const sawAll = (horizon: Horizon) => horizon.date > date || (horizon.date === date && !horizon.within);
    if ([...horizons.values()].every(sawAll)) return read(db, wanted, keys);
    return (await read(db, { ...wanted, at: "always", withLineage: true }, keys)).filter((version) => {
      const [loadId, line] = version.splice(3 + reads.length, 2) as [Cell, Cell];
      const { date: horizon, within } = horizons.get(sources ? version.at(-1)! : null) ?? { date };
      if (version[1]! > horizon || (within && Number(loadId) > within.loadId)) return false;
      if (version[2] !== null && (version[2]! > horizon || within?.endedLater(loadId, line))) version[2] = null;
      return at === "always" || (version[1]! <= date && (version[2] === null || version[2]! > date));
    });
  };
}

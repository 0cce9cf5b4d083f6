// A parent as an earlier load saw it. Files that the parent has taken since must not change what that load looked up.
import sql from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import type { IsoDate } from "../values/column-type.js";
import { LAST_DATE } from "../values/dates.js";
import type { Key, readVersions, VersionsWanted } from "./keys.js";
import { dateValue } from "./layout.js";
import type { Load } from "./loads.js";
import { LOADS } from "./own-tables.js";

/** A load. `withLate` adds the parents' later loads that are not dated after it, as if those had come in time. */
export type Viewpoint = Pick<Load, "id" | "date"> & { withLate?: boolean };

/** For each of the entity's feeds that has loaded since, the last date that it had then, or "" for none. */
async function horizonsOf(db: Database, entity: string, load: Viewpoint): Promise<Map<Cell, IsoDate>> {
  const isLate = load.withLate ? sql`"date" <= ${dateValue(db.dialect, load.date)}` : sql`1 = 0`;
  const feeds = await db.query<Record<"source" | "known", Cell>>(
    sql`select source, max(case when id < ${load.id} or ${isLate} then "date" end) as known
        from ${db.dialect.table(LOADS.table)} where entity = ${entity} and status = 'loaded'
        group by source having max(id) >= ${load.id}`,
  );
  return new Map(feeds.map(({ source, known }) => [source, known ?? ""]));
}

export function versionsSeenBy(load: Viewpoint, read: typeof readVersions): typeof readVersions {
  const known = new Map<string, Promise<Map<Cell, IsoDate>>>();
  return async (db: Database, wanted: VersionsWanted, keys: Key[]) => {
    const { parent, sources, at } = wanted;
    if (!known.has(parent.entity)) known.set(parent.entity, horizonsOf(db, parent.entity, load));
    const horizons = await known.get(parent.entity)!;
    const date = typeof at === "object" ? at.date : LAST_DATE;
    if ([...horizons.values()].every((horizon) => horizon >= date)) return read(db, wanted, keys);
    return (await read(db, { ...wanted, at: "always" }, keys)).filter((version) => {
      const horizon = horizons.get(sources ? version.at(-1)! : null) ?? date;
      if (version[1]! > horizon) return false;
      if (version[2] !== null && version[2]! > horizon) version[2] = null;
      return at === "always" || (version[1]! <= date && (version[2] === null || version[2]! > date));
    });
  };
}

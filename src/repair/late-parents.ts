// Finds, from the ledger alone, the loads that ran before a parent's load which is dated on or before them.
import sql, { join, type Sql } from "sql-template-tag";
import type { Database } from "../db/database.js";
import { parentsInFile, parentsOf } from "../load/lookups.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, parseFeed } from "../values/feed.js";
import { groupBy } from "../values/group-by.js";
import { dateValue } from "../warehouse/layout.js";
import { inForce, lastLoadIds, readLoads, specOfLoad, type Load } from "../warehouse/loads.js";
import { LOADS } from "../warehouse/own-tables.js";

/** A load, and the parent's load that came too late for it. */
export interface Overtaken {
  load: Load;
  ranUnder: EntitySpec;
  late: Load;
}

/** `asOf: latest` takes whatever had come, by design. */
const looksUpByDate = ({ lookups }: EntitySpec, parent: string) =>
  lookups.some(({ entity, asOf }) => entity === parent && asOf !== "latest");

/** The last load of each feed that the entity looks up by date. */
export async function parentPositions(db: Database, spec: EntitySpec, specs: Specs): Promise<Record<string, number>> {
  const positions = {};
  for (const { entity } of parentsOf(spec, specs)) {
    if (looksUpByDate(spec, entity)) Object.assign(positions, await lastLoadIds(db, entity));
  }
  return positions;
}

/** The entity's overtaken loads, oldest first. Of each parent feed, only the loads after that in `since` count. */
export async function overtakenLoads(
  db: Database,
  spec: EntitySpec,
  specs: Specs,
  since: Record<string, number>,
): Promise<Overtaken[]> {
  const found = new Map<number, Overtaken>();
  for (const [name, lastId] of Object.entries(await parentPositions(db, spec, specs))) {
    if (since[name] === lastId) continue;
    const parent = parseFeed(name);
    const changedRows = sql`inserted + updated + deleted > 0`;
    const arrived = await readLoads(
      db,
      sql`${inForce(parent)} and id > ${since[name] ?? 0} and ${changedRows} order by "date"`,
    );
    if (arrived.length === 0) continue;
    const dependants = sql`entity = ${spec.entity} and status = 'loaded' and ${seesSource(specs, parent)}`;
    const late = await tooLateFor(db, dependants, arrived);
    if (late.length === 0) continue;
    const fromFirst = sql`"date" >= ${dateValue(db.dialect, late[0]!.date)} and id < ${late.at(-1)!.id}`;
    for (const load of await readLoads(db, sql`${dependants} and ${fromFirst}`)) {
      if (parentsInFile(spec, load.file, specs).includes(parent.entity)) continue;
      const missed = late.find(({ id, date }) => id > load.id && date <= load.date);
      if (!missed || found.has(load.id)) continue;
      const ranUnder = (await specOfLoad(db, load))!;
      if (looksUpByDate(ranUnder, parent.entity)) found.set(load.id, { load, ranUnder, late: missed });
    }
  }
  return [...found.values()].sort((a, b) => a.load.id - b.load.id);
}

/** The condition that a dependant's load sees this source of its parent: its own, or any if the parent lacks its own. */
function seesSource({ entities }: Specs, { entity, source }: Pick<Load, "entity" | "source">): Sql {
  const others = entities.get(entity)!.sources?.filter((each) => each !== source) ?? [];
  return others.length === 0 ? sql`1 = 1` : sql`(source is null or source not in (${join(others)}))`;
}

/** Those of a parent feed's loads, in date order, that came after a dependant's load of their date or a later one. */
async function tooLateFor(db: Database, dependants: Sql, arrived: Load[]): Promise<Load[]> {
  const firsts = await db.query<{ date: IsoDate; id: string }>(
    sql`select "date", min(id) as id from ${db.dialect.table(LOADS.table)}
        where ${dependants} and "date" >= ${dateValue(db.dialect, arrived[0]!.date)} group by "date" order by "date"`,
  );
  let lowestId = Infinity;
  const late = arrived.toReversed().filter(({ id, date }) => {
    while (firsts.length > 0 && firsts.at(-1)!.date >= date) lowestId = Math.min(lowestId, Number(firsts.pop()!.id));
    return lowestId < id;
  });
  return late.reverse();
}

export const byFeed = (overtaken: Overtaken[]): Overtaken[][] => [
  ...groupBy(overtaken, ({ load }) => feedName(load)).values(),
];

// Finds the loads that looked up what a repair changes, from the specs that they really ran under.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { seesLaterDates } from "../load/lookups.js";
import { sourcesSeen } from "../load/order.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Feed } from "../values/feed.js";
import { dateValue } from "../warehouse/layout.js";
import { inForce, type Load, loadsFrom, readLoads, specOfLoad } from "../warehouse/loads.js";
import { LOADS } from "../warehouse/own-tables.js";

/** A feed whose rows change for `from` and every later date. */
export interface Change extends Feed {
  from: IsoDate;
}

/** A feed's loads that ran under one spec. */
type Era = Feed & { digest: string; spec: EntitySpec };

/** The changes, and those that follow from them in every feed that looked them up, however indirectly. */
export async function withDependants({ db, specs }: { db: Database; specs: Specs }, roots: Change[]) {
  const changes = new Map(roots.map((change) => [feedName(change), change]));
  const eras = await erasOf(db);
  for (const queue = [...roots]; queue.length > 0;) {
    const change = queue.shift()!;
    const parent = specs.entities.get(change.entity);
    const [firstUndone] = await loadsFrom(db, change, change.from);
    for (const era of eras) {
      if (era.entity === change.entity || !era.spec.lookups.some(({ entity }) => entity === change.entity)) continue;
      if (change.source !== null && parent && sourcesSeen(parent, era.source)?.includes(change.source) === false)
        continue;
      const first = await firstToSee(db, era, change, firstUndone);
      const known = changes.get(feedName(era));
      if (!first || (known && known.from <= first.date)) continue;
      const next = { entity: era.entity, source: era.source, from: first.date };
      changes.set(feedName(era), next);
      queue.push(next);
    }
  }
  return [...changes.values()];
}

async function erasOf(db: Database): Promise<Era[]> {
  const rows = await db.query<Feed & { digest: string }>(
    sql`select distinct entity, source, spec_digest as digest from ${db.dialect.table(LOADS.table)} where status = 'loaded'`,
  );
  const specs = new Map<string, EntitySpec>();
  for (const { digest } of rows)
    if (!specs.has(digest)) specs.set(digest, (await specOfLoad(db, { specDigest: digest }))!);
  return rows.map((row) => ({ ...row, spec: specs.get(row.digest)! }));
}

/** A load of an earlier date saw the change only if it looks past its own date, and ran after the changed load. */
async function firstToSee(db: Database, era: Era, change: Change, firstUndone: Load | undefined) {
  const isLater = sql`"date" >= ${dateValue(db.dialect, change.from)}`;
  const maybe = firstUndone ? sql`(${isLater} or id > ${firstUndone.id})` : isLater;
  const loads = await readLoads(db, sql`${inForce(era)} and spec_digest = ${era.digest} and ${maybe} order by "date"`);
  return loads.find(({ date, waived }) => date >= change.from || seesLaterDates(era.spec, change.entity, waived));
}

// Finds the loads that looked up what a repair changes, from the specs that they really ran under.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { parentsInFile, seesLaterDates } from "../load/lookups.js";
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
type SpecUse = Feed & { digest: string; spec: EntitySpec };

/** The changes, and those that follow from them in every feed that looked them up, however indirectly. */
export async function withDependants({ db, specs }: { db: Database; specs: Specs }, roots: Change[]) {
  const changes = new Map(roots.map((change) => [feedName(change), change]));
  const specUses = await readSpecUses(db);
  const queue = [...roots];
  function add(next: Change): void {
    const known = changes.get(feedName(next));
    if (known && known.from <= next.from) return;
    changes.set(feedName(next), next);
    queue.push(next);
  }
  while (queue.length > 0) {
    const change = queue.shift()!;
    const spec = specs.entities.get(change.entity);
    const undone = await loadsFrom(db, change, change.from);
    const [firstUndone] = undone;
    for (const next of spec ? sharedParents(spec, undone, specs) : []) add(next);
    for (const specUse of specUses) {
      if (specUse.entity === change.entity || !specUse.spec.lookups.some(({ entity }) => entity === change.entity))
        continue;
      if (change.source !== null && spec && sourcesSeen(spec, specUse.source)?.includes(change.source) === false)
        continue;
      const first = await firstToSee(db, specUse, change, firstUndone);
      if (first) add({ entity: specUse.entity, source: specUse.source, from: first.date });
    }
  }
  return [...changes.values()];
}

/** A share must find its parent as their file left it, so the two load again side by side. */
function sharedParents(spec: EntitySpec, undone: Load[], specs: Specs): Change[] {
  return undone.flatMap(({ file, source, date }) =>
    parentsInFile(spec, file, specs).map((entity) => ({
      entity,
      source: specs.entities.get(entity)!.sources ? source : null,
      from: date,
    })),
  );
}

async function readSpecUses(db: Database): Promise<SpecUse[]> {
  const rows = await db.query<Feed & { digest: string }>(
    sql`select distinct entity, source, spec_digest as digest from ${db.dialect.table(LOADS.table)} where status = 'loaded'`,
  );
  const specs = new Map<string, EntitySpec>();
  for (const { digest } of rows)
    if (!specs.has(digest)) specs.set(digest, (await specOfLoad(db, { specDigest: digest }))!);
  return rows.map((row) => ({ ...row, spec: specs.get(row.digest)! }));
}

/** A load of an earlier date saw the change only if it looks past its own date, and ran after the changed load. */
async function firstToSee(db: Database, specUse: SpecUse, change: Change, firstUndone: Load | undefined) {
  const isLater = sql`"date" >= ${dateValue(db.dialect, change.from)}`;
  const maybe = firstUndone ? sql`(${isLater} or id > ${firstUndone.id})` : isLater;
  const loads = await readLoads(
    db,
    sql`${inForce(specUse)} and spec_digest = ${specUse.digest} and ${maybe} order by "date"`,
  );
  return loads.find(({ date, waived }) => date >= change.from || seesLaterDates(specUse.spec, change.entity, waived));
}

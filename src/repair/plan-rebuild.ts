// An entity starts again from its archive. So do the entities around it that could not otherwise follow.
import { statement } from "../control/control.js";
import { isAtHand } from "../intake/places.js";
import { parentsOf } from "../load/lookups.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { FIRST_DATE } from "../values/dates.js";
import type { Feed } from "../values/feed.js";
import { loadsFrom } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { tablesFit } from "../warehouse/undo.js";
import { withDependants, type Change } from "./dependants.js";
import { describeFeeds, fileOfLoad, loadedFiles, specOf, type Plan, type RepairContext } from "./plan.js";

export async function planRebuild(context: RepairContext, entity: string): Promise<Plan> {
  const { specs, db } = context;
  const roots = new Map<string, Change[]>();
  const remade: EntitySpec[] = [];
  const seen = new Set<string>();
  let changes: Change[] = [];

  async function consider(spec: EntitySpec, { asked = false, isTouched = false }): Promise<void> {
    if (roots.has(spec.entity)) return;
    const feeds = await feedsOf(context, spec.entity);
    const lagging: Change[] = [];
    for (const feed of feeds) lagging.push(...(await firstDifference(context, feed)));
    const fits = await tablesFit(db, "ods", spec);
    if (!asked && lagging.length === 0 && (fits || !isTouched)) return;
    // A restored database can catch up without the files that were pruned, or that another home keeps.
    const catchesUp = fits && lagging.length > 0 && (!asked || !(await hasWholeArchive(context, feeds)));
    roots.set(spec.entity, catchesUp ? lagging : feeds.map((feed) => ({ ...feed, from: FIRST_DATE })));
    if (!catchesUp) remade.push(spec);
  }

  await consider(specOf(specs, entity), { asked: true });
  for (let count = 0; count < roots.size;) {
    count = roots.size;
    changes = await withDependants(context, [...roots.values()].flat());
    for (const touched of new Set(changes.map((change) => change.entity))) {
      if (seen.has(touched)) continue;
      seen.add(touched);
      const spec = specOf(specs, touched);
      await consider(spec, { isTouched: true });
      const children = [...specs.entities.values()].filter((child) => parentsOf(child, specs).includes(spec));
      for (const relative of [...parentsOf(spec, specs), ...children]) await consider(relative, {});
    }
  }
  return { action: "rebuild", subject: entity, feeds: await describeFeeds(context, changes), remade, newcomers: [] };
}

/** The entity's feeds that have loaded, by the target's records or by the home's. */
async function feedsOf({ home, db }: RepairContext, entity: string): Promise<Feed[]> {
  const sql = "SELECT DISTINCT source FROM files WHERE status = 'loaded' AND entity = ?";
  const known = [...statement<Feed>(home, sql).all(entity), ...(await readPositions(db, { entity }))];
  return [...new Set(known.map(({ source }) => source))].map((source) => ({ entity, source }));
}

/** The first date, if any, for which the target holds another load than the home's records say. */
async function firstDifference({ home, db }: RepairContext, feed: Feed): Promise<Change[]> {
  const loads = await loadsFrom(db, feed, FIRST_DATE);
  const ids = new Map(loads.map(({ fileKey, id }) => [fileKey, id]));
  const lacking = loadedFiles(home, feed, FIRST_DATE).filter(({ key, loadId }) => ids.get(key) !== loadId);
  const undone = loads.filter((load) => !["loaded", "held"].includes(fileOfLoad(home, load)?.status ?? "loaded"));
  const [from] = [...lacking, ...undone].map(({ date }) => date!).sort();
  return from ? [{ ...feed, from }] : [];
}

async function hasWholeArchive({ home, db }: RepairContext, feeds: Feed[]): Promise<boolean> {
  for (const feed of feeds) {
    if (loadedFiles(home, feed, FIRST_DATE).some((record) => !isAtHand(home, record))) return false;
    if ((await loadsFrom(db, feed, FIRST_DATE)).some((load) => !fileOfLoad(home, load))) return false;
  }
  return true;
}

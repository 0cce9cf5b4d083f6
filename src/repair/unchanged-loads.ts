// A repair undoes whole dates, so a date's earlier files load again under new ids. What was exported from them stands.
import { parentsInFile } from "../load/lookups.js";
import { givesSameRows } from "../spec/spec-change.js";
import { specOfLoad, type Load } from "../warehouse/loads.js";
import type { FeedPlan, RepairContext } from "./plan.js";

/** The loads that come before the repair's own place, if all of them are sure to give the same rows again. */
export async function unchangedLoads(
  { specs, db }: RepairContext,
  feeds: FeedPlan[],
  isEarlier: (load: Load) => boolean,
): Promise<Load[]> {
  const earlier = feeds.flatMap(({ loads, from }) => loads.filter((load) => load.date === from && isEarlier(load)));
  const changing = new Set(feeds.map(({ entity }) => entity));
  for (const load of new Map(earlier.map((each) => [each.specDigest, each])).values()) {
    const spec = specs.entities.get(load.entity)!;
    const steady = [spec.entity, ...parentsInFile(spec, load.file, specs)];
    const mayFindOthers = spec.lookups.some(
      ({ entity, asOf }) => !steady.includes(entity) && (asOf !== "file" || changing.has(entity)),
    );
    if (mayFindOthers || !givesSameRows((await specOfLoad(db, load))!, spec)) return [];
  }
  return earlier;
}

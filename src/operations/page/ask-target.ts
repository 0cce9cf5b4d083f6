// What the page needs to know that only the target can tell. It runs in the page's child process.
import type { Database } from "../../db/database.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { withReader } from "../../intake/home-target.js";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import { compareSpecs } from "../../spec/spec-change.js";
import { UsageError } from "../../values/errors.js";
import { lastLoad, specOfLoad } from "../../warehouse/loads.js";
import { readPositions } from "../../warehouse/positions.js";
import { planShape, readShape } from "../../warehouse/shape.js";
import type { Configuration } from "../serve/service.js";
import { isFurther, ownPositions, targetPositions, type Positions } from "../standing.js";

export interface FromTarget {
  /** A feed's `last` is set only where another home has taken it further than this one. */
  positions: Positions;
  /** The entities whose spec has changed in a way that their tables cannot follow. */
  toRebuild: { entity: string; message: string }[];
  /** For each entity whose spec is broken, the one under which it last loaded. */
  lastSpecs: EntitySpec[];
  faults: Fault[];
}

export const nothingKnown = (): FromTarget => ({ positions: new Map(), toRebuild: [], lastSpecs: [], faults: [] });

export async function askTarget({ home, specs }: Configuration): Promise<FromTarget> {
  const found = nothingKnown();
  try {
    // Read before and after, so that a load or a rewind in between is not taken for another home's.
    const before = ownPositions(home, specs);
    const positions = await targetPositions(home, specs, found.faults);
    const after = ownPositions(home, specs);
    for (const [feed, position] of positions) {
      const isAhead = [before, after].every((own) => isFurther(position, own.get(feed)));
      found.positions.set(feed, isAhead ? position : { last: null, skips: position.skips });
    }
    await withReader(home, async (db) => {
      if (db) Object.assign(found, { toRebuild: await toRebuild(db, specs), lastSpecs: await lastSpecs(db, specs) });
    });
  } catch (error) {
    found.faults.push(faultOf(error));
  }
  return found;
}

async function toRebuild(db: Database, specs: Specs): Promise<FromTarget["toRebuild"]> {
  const found: FromTarget["toRebuild"] = [];
  for (const spec of specs.entities.values()) {
    const shape = await readShape(db, "ods", spec.entity);
    if (!shape || compareSpecs(shape.spec, spec).breaking.length === 0) continue;
    // Empty tables follow any change, which the next load would find out in this same way.
    await planShape(db, "ods", spec, shape).catch((error) => {
      if (!(error instanceof UsageError)) throw error;
      found.push({ entity: spec.entity, message: error.message });
    });
  }
  return found;
}

async function lastSpecs(db: Database, specs: Specs): Promise<EntitySpec[]> {
  if (specs.broken.length === 0) return [];
  const feeds = (await readPositions(db)).filter(({ entity }) => !specs.entities.has(entity));
  feeds.sort((a, b) => (a.last ?? "").localeCompare(b.last ?? ""));
  const found: EntitySpec[] = [];
  for (const feed of new Map(feeds.map((each) => [each.entity, each])).values()) {
    const load = await lastLoad(db, feed);
    const spec = load && (await specOfLoad(db, load));
    if (spec) found.push(spec);
  }
  return found;
}

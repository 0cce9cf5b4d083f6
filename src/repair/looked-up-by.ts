import { parentsOf } from "../load/lookups.js";
import { sourcesSeen } from "../load/order.js";
import { feedsOfSpec, type Specs } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";

/** The feeds whose files wait for this one, because they look it up. */
export function lookedUpBy(specs: Specs, { entity, source }: Feed): Feed[] {
  const parent = specs.entities.get(entity)!;
  return [...specs.entities.values()]
    .filter((child) => parentsOf(child, specs).includes(parent))
    .flatMap(feedsOfSpec)
    .filter((child) => source === null || sourcesSeen(parent, child.source)?.includes(source));
}

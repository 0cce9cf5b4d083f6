// One file for several entities. Each takes its share: a member of a zip, a sheet, or the lines of one record type.
import { feedsOfSpec, type EntitySpec, type Specs } from "../../spec/entity-spec.js";
import type { Feed } from "../../values/feed.js";
import { specsByName } from "../names.js";

export const takesShare = (spec: EntitySpec): boolean => (spec.sheet ?? spec.member ?? spec.records) !== undefined;

/** The specs that share a file of this name, parents first. None unless there are several. */
export function sharersOf(name: string, specs: Specs): EntitySpec[] {
  const matching = specsByName(name, specs).map(({ spec }) => spec);
  return matching.length > 1 && matching.every(takesShare) ? matching : [];
}

/** A feed, and then the others that come in the same files. What will not come for one will come for none. */
export function withSharingFeeds(feed: Feed, { entities }: Specs): Feed[] {
  const own = entities.get(feed.entity);
  if (own?.manifest?.name === undefined || !takesShare(own)) return [feed];
  const others = [...entities.values()].filter(
    (spec) => spec !== own && takesShare(spec) && spec.manifest?.name === own.manifest!.name,
  );
  return [feed, ...others.flatMap(feedsOfSpec).filter(({ source }) => source === feed.source)];
}

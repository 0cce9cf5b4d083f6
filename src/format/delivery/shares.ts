// One file for several entities. Each takes its share: a member of a zip, a sheet, or the lines of one record type.
import { feedsOfSpec, type EntitySpec, type Specs } from "../../spec/entity-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import type { Feed } from "../../values/feed.js";
import { dateInName, specsByName } from "../names.js";

export const takesShare = (spec: EntitySpec): boolean => (spec.sheet ?? spec.member ?? spec.records) !== undefined;

/** The specs that share a file of this name, parents first. None unless there are several. */
export function sharersOf(name: string, specs: Specs): EntitySpec[] {
  const matching = specsByName(name, specs).map(({ spec }) => spec);
  return matching.length > 1 && matching.every(takesShare) ? matching : [];
}

/**
 * The sharers that have begun by the file's date, since a sender's earlier files lack what it added later.
 * `known` is the date of a file whose name has none.
 */
export function startedSharersOf(name: string, specs: Specs, known: IsoDate | null = null): EntitySpec[] {
  const sharers = sharersOf(name, specs);
  const named = sharers.length > 0 ? specsByName(name, specs)[0]!.date : undefined;
  const date = named ? dateInName(named) : known;
  const started = sharers.filter(({ start }) => !date || start === undefined || start <= date);
  return started.length > 0 ? started : sharers;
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

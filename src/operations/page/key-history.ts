// One key's changes, newest first over all of its sources, a page at a time.
import { keyColumns } from "../../spec/entity-spec.js";
import { parseFeed } from "../../values/feed.js";
import type { Reader } from "./reader.js";
import type { ViewerContext } from "./viewer.js";

const PAGE = 200;

export function keyNames({ specs }: ViewerContext, entity: string): string[] {
  const spec = specs.entities.get(entity);
  return spec ? keyColumns(spec).map(({ name }) => name) : [];
}

/** `key` has a value for each of the key's columns, or one with commas between them. */
export async function historyPage(viewer: ViewerContext, reader: Reader, feed: string, key: string[], newer = 0) {
  const spec = viewer.specs.entities.get(parseFeed(feed).entity);
  const columns = spec ? keyColumns(spec) : [];
  // Named, so that no comma, pipe or equals sign in a value is read as anything but itself.
  const typed = key.length === columns.length ? key.map((value, at) => `${columns[at]!.sqlName}=${value}`) : key;
  const { faults, events } = await reader.history(feed, typed);
  const all = events
    .reverse()
    .sort((a, b) => b.validFrom.localeCompare(a.validFrom) || (a.source ?? "").localeCompare(b.source ?? ""));
  return {
    faults,
    newer,
    count: all.length,
    events: all.slice(newer, newer + PAGE),
    older: newer + PAGE < all.length ? newer + PAGE : null,
  };
}

/** An entity and source, both in upper case. Order, deletion, import rows and repairs are per feed. */
export interface Feed {
  entity: string;
  source: string | null;
}

export function feedName({ entity, source }: Feed): string {
  return source === null ? entity : `${entity}@${source}`;
}

export function parseFeed(name: string): Feed {
  const upper = name.trim().toUpperCase();
  const at = upper.indexOf("@");
  return at < 0 ? { entity: upper, source: null } : { entity: upper.slice(0, at), source: upper.slice(at + 1) };
}

/** What one file did to its feed. */
export interface Counts {
  received: number;
  inserted: number;
  updated: number;
  unchanged: number;
  duplicates: number;
  rejected: number;
  deleted: number;
}

export const distinctFeeds = (feeds: Feed[]): Feed[] => [
  ...new Map(feeds.map((feed) => [feedName(feed), feed])).values(),
];

import type { FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import { isWorthReadingAhead, type NextFile } from "../judge/read-ahead/read-ahead.js";
import { extractFileOf, isAtHand } from "./places.js";

/** A record's file as `readAhead` takes it, if it is one to read ahead. */
export function nextFileOf(home: Home, record: FileRecord | null | undefined): NextFile | null {
  if (!record?.entity || record.contents || !isWorthReadingAhead(record.size) || !isAtHand(home, record)) return null;
  return { entity: record.entity, file: extractFileOf(home, record) };
}

/** Gives the item that comes after another. */
export function followerIn<Item>(items: Item[]): (item: Item) => Item | undefined {
  const followers = new Map(items.map((item, at) => [item, items[at + 1]]));
  return (item) => followers.get(item);
}

// What the home has learnt about parents' files that came after their dependants had loaded.
import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { readFact, writeFact } from "./facts.js";

/** A feed whose rows may lack what a late parent brought, and that this home cannot load again. */
export interface StaleFeed extends Feed {
  from: IsoDate;
  /** The cause and the remedy, free of data values. */
  text: string;
}

export interface ParentCheck {
  /** The last load of each parent feed that has been dealt with in full. */
  parents: Record<string, number>;
  stale: StaleFeed[];
  /** A digest of all that `stale` was worked out from, so that the files are not read again at every pass. */
  staleDigest?: string;
  /** How many times in a row the gateway has died while loading the entity again. */
  crashes?: number;
}

export function parentCheckOf(home: Home, entity: string): ParentCheck {
  return readFact<ParentCheck>(home, `parents of ${entity}`) ?? { parents: {}, stale: [] };
}

export function saveParentCheck(home: Home, entity: string, check: ParentCheck): void {
  writeFact(home, `parents of ${entity}`, check);
}

export function staleFeed(home: Home, { entity, source }: Feed): StaleFeed | undefined {
  return parentCheckOf(home, entity).stale.find((feed) => feed.source === source);
}

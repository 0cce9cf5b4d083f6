// What an admin types, checked.
import { parseDates } from "../format/manifest.js";
import type { Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { specOf } from "./plan.js";

/** Who asks for a repair, and why. */
export interface Decider {
  who: string;
  reason: string | null;
}

export function namedDates(text: string): { from: IsoDate; date: IsoDate } {
  const dates = parseDates(text);
  if (dates) return dates;
  throw new UsageError(`"${text}" is not a date. Write it as 2009-07-01, and a range as 2009-07-01..2009-07-03.`);
}

export function namedDate(text: string): IsoDate {
  const dates = parseDates(text);
  if (dates && dates.from === dates.date) return dates.date;
  throw new UsageError(`"${text}" is not one date. Write it as 2009-07-01.`);
}

export function checkFeed(specs: Specs, feed: Feed): void {
  const { entity, sources } = specOf(specs, feed.entity);
  if (sources ? sources.includes(feed.source ?? "") : feed.source === null) return;
  const feeds = (sources ?? [null]).slice(0, 20).map((source) => feedName({ entity, source }));
  throw new UsageError(`${feedName(feed)} is not a feed. Name one of these: ${feeds.join(", ")}.`);
}

// What an admin types, checked.
import { parseDates } from "../format/manifest.js";
import type { Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import type { NumberRange, Slot } from "../values/slot.js";
import { specOf } from "./plan.js";

/** Who asks for a repair, and why. */
export interface Decider {
  who: string;
  reason: string | null;
}

export function namedDates(text: string): { from: IsoDate; date: IsoDate } {
  const dates = parseDates(text);
  if (dates && dates.sequence === undefined) return dates;
  throw new UsageError(`"${text}" is not a date. Write it as 2009-07-01, and a range as 2009-07-01..2009-07-03.`);
}

export function namedDate(text: string): IsoDate {
  const dates = parseDates(text);
  if (dates && dates.from === dates.date && dates.sequence === undefined) return dates.date;
  throw new UsageError(`"${text}" is not one date. Write it as 2009-07-01.`);
}

/** A date, or one file of a date: `2009-07-01#3`. */
export function namedSlot(text: string): Slot {
  const dates = parseDates(text);
  if (dates && dates.from === dates.date) return { date: dates.date, sequence: dates.sequence };
  throw new UsageError(`"${text}" is not one date. Write it as 2009-07-01, and one of its files as 2009-07-01#3.`);
}

/** `2009-07-01#3`, or `2009-07-01#3..5`. Null where the text names no number. */
export function namedNumbers(text: string): NumberRange | null {
  if (!text.includes("#")) return null;
  const [, date = "", first, last = first] = /^([^#]*)#(\d{1,15})(?:\.\.#?(\d{1,15}))?$/.exec(text.trim()) ?? [];
  if (Number(first) <= Number(last)) return { date: namedDate(date), first: Number(first), last: Number(last) };
  throw new UsageError(`"${text}" is not a file's number. Write it as 2009-07-01#3, and several as 2009-07-01#3..5.`);
}

export function checkFeed(specs: Specs, feed: Feed): void {
  const { entity, sources } = specOf(specs, feed.entity);
  if (sources ? sources.includes(feed.source ?? "") : feed.source === null) return;
  const feeds = (sources ?? [null]).slice(0, 20).map((source) => feedName({ entity, source }));
  throw new UsageError(`${feedName(feed)} is not a feed. Name one of these: ${feeds.join(", ")}.`);
}

// Plans that put one file into the middle of a feed's history.
import { nextExpected } from "../calendar/position.js";
import type { FileRecord, FileStatus } from "../control/files.js";
import { UsageError } from "../values/errors.js";
import { feedName } from "../values/feed.js";
import type { Load } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { checkTables, planFeeds, specOf, type Plan, type RepairContext } from "./plan.js";

const REPLACES_FROM: readonly FileStatus[] = ["quarantined", "discarded", "replaced", "rewound", "duplicate"];

export async function planReplace(context: RepairContext, record: FileRecord): Promise<Plan> {
  const { id, name, status, entity, source, date } = record;
  const only = `replace is for a file whose date its feed has passed`;
  if (!REPLACES_FROM.includes(status)) throw new UsageError(`File ${id}, ${name}, is ${status}, and ${only}.`);
  if (entity === null || date === null)
    throw new UsageError(`File ${id}, ${name}, names no feed and date, and ${only}. See: gateway show ${id}`);
  const { key, calendar, start } = specOf(context.specs, entity);
  const feed = { entity, source };
  const [position] = await readPositions(context.db, feed);
  if (!position?.last || position.last < date)
    throw new UsageError(
      `${feedName(feed)} has not loaded ${date} or a later date, and ${only}. Use: gateway retry ${id}`,
    );

  // Without a key a range cannot overlap other loads, so it takes the place of all that it covers.
  const from = key.length === 0 ? (record.manifest?.from ?? date) : date;
  const feeds = await planFeeds(context, [{ ...feed, from }]);
  await checkTables(context, feeds);
  const { loads } = feeds.find((planned) => feedName(planned) === feedName(feed))!;
  const next = loads.find((load) => load.date > date);
  const missing = next && nextExpected(calendar, start, { last: date, skips: position.skips });
  if (next && key.length === 0 && next.from <= date) throw overlap(record, next);
  if (next && missing && missing < next.from) {
    throw new UsageError(
      `With ${name} in its place, ${feedName(feed)} would wait for ${missing}, and its loads from ${next.from} on could not follow. ` +
        `Nothing was changed. Replace that date's file first, or skip the date.`,
    );
  }
  const newcomer = { record, replaces: loads.filter((load) => load.date <= date) };
  return { action: "replace", subject: String(id), feeds, remade: [], newcomer };
}

function overlap({ name }: FileRecord, { file, from, date }: Load): UsageError {
  return new UsageError(
    `${name} covers only a part of ${file}, which was loaded for ${from}..${date}, and rows without a key cannot be told apart. ` +
      `Nothing was changed. Ask for a file that covers all of those dates.`,
  );
}

/** A loaded file takes its own place, so that its rejected rows are judged again. */
export async function planSecondChance(context: RepairContext, record: FileRecord): Promise<Plan> {
  const feeds = await planFeeds(context, [{ entity: record.entity!, source: record.source, from: record.date! }]);
  await checkTables(context, feeds);
  return { action: "retry", subject: String(record.id), feeds, remade: [], newcomer: { record, replaces: [] } };
}

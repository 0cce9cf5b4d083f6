// Plans that put files into the middle of a feed's history.
import { otherShares, type FileRecord, type FileStatus } from "../control/files.js";
import type { Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { feedName } from "../values/feed.js";
import { compareSlots, isSameSlot, slotInWords } from "../values/slot.js";
import { lastLoad, type Load } from "../warehouse/loads.js";
import { checkPlacing } from "./check-placing.js";
import type { Change } from "./dependants.js";
import { checkTables, planFeeds, specOf, type Newcomer, type Plan, type RepairContext } from "./plan.js";
import { unchangedLoads } from "./unchanged-loads.js";

export type Placed = FileRecord & { entity: string; date: string };

const REPLACES_FROM: readonly FileStatus[] = ["quarantined", "discarded", "replaced", "rewound", "duplicate"];

export async function planReplace(context: RepairContext, named: FileRecord): Promise<Plan> {
  const { id, name, status } = named;
  const only = `replace is for a file whose date its feed has passed`;
  if (!REPLACES_FROM.includes(status)) throw new UsageError(`File ${id}, ${name}, is ${status}, and ${only}.`);
  const records = [named, ...otherShares(context.home, named)];
  const unplaced = records.find(({ entity, date }) => entity === null || date === null);
  if (unplaced)
    throw new UsageError(
      `File ${unplaced.id}, ${name}, names no feed and date, and ${only}. See: gateway show ${unplaced.id}`,
    );
  const files = records as Placed[];

  const lasts = [];
  for (const file of files) lasts.push(await lastLoad(context.db, file));
  if (!lasts.some((last, at) => last && compareSlots(last, files[at]!) >= 0)) {
    const [file] = files as [Placed];
    throw new UsageError(
      `${feedName(file)} has not loaded ${slotInWords(file)} or a later date, and ${only}. Use: gateway retry ${id}`,
    );
  }
  return { ...(await planPlacing(context, files)), subject: String(id) };
}

/** Puts each of these files in its place. No two may be for the same one. */
export async function planPlacing(context: RepairContext, files: Placed[]): Promise<Omit<Plan, "subject">> {
  const changes = new Map<string, Change>();
  for (const file of files) {
    const { entity, source } = file;
    const from = firstDateUndone(context.specs, file);
    const name = feedName({ entity, source });
    if (from < (changes.get(name)?.from ?? "~")) changes.set(name, { entity, source, from });
  }
  const feeds = await planFeeds(context, [...changes.values()]);
  await checkTables(context, feeds);

  const planned = new Map(feeds.map((feed) => [feedName(feed), { feed, own: [] as Newcomer[] }]));
  const newcomers = files.map((record) => {
    const { feed, own } = planned.get(feedName(record))!;
    own.push({ record, replaces: feed.loads.filter((load) => isReplacedBy(context, record, load)) });
    return own.at(-1)!;
  });
  for (const { feed, own } of planned.values()) if (own.length > 0) await checkPlacing(context, feed, own);
  const unchanged = await unchangedLoads(context, feeds, isBeforeAll(files));
  return { action: "replace", feeds, remade: [], newcomers, unchanged };
}

/** Without a key a range cannot overlap other loads, so it takes the place of all that it covers. */
export const firstDateUndone = (specs: Specs, { entity, date, manifest }: Placed): string =>
  specOf(specs, entity).key.length === 0 ? (manifest?.from ?? date) : date;

/** Whether a load is of the date of its feed's first new file, and comes before that. */
const isBeforeAll = (files: Placed[]) => (load: Load) => {
  const own = files.filter((file) => feedName(file) === feedName(load));
  return own.some(({ date }) => date === load.date) && own.every((file) => compareSlots(load, file) < 0);
};

/** A file with a number takes no other number's place. */
export function isReplacedBy({ specs }: RepairContext, record: Placed, load: Load): boolean {
  if (load.date === record.date) return isSameSlot(load, record);
  return (
    load.date < record.date &&
    load.date >= (record.manifest?.from ?? record.date) &&
    specOf(specs, record.entity).key.length === 0
  );
}

/** A loaded file takes its own place, so that its rejected rows are judged again. */
export async function planSecondChance(context: RepairContext, record: FileRecord): Promise<Plan> {
  const feeds = await planFeeds(context, [{ entity: record.entity!, source: record.source, from: record.date! }]);
  await checkTables(context, feeds);
  const unchanged = await unchangedLoads(context, feeds, isBeforeAll([record as Placed]));
  const newcomers = [{ record, replaces: [] }];
  return { action: "retry", subject: String(record.id), feeds, remade: [], newcomers, unchanged };
}

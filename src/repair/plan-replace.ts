// Plans that put one file into the middle of a feed's history.
import { nextExpected } from "../calendar/position.js";
import { otherShares, type FileRecord, type FileStatus } from "../control/files.js";
import { UsageError } from "../values/errors.js";
import { feedName } from "../values/feed.js";
import { compareSlots, isSameSlot, slotInWords } from "../values/slot.js";
import { lastLoad, type Load } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { checkTables, planFeeds, specOf, type Plan, type RepairContext } from "./plan.js";
import { unchangedLoads } from "./unchanged-loads.js";

type Placed = FileRecord & { entity: string; date: string };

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

  const changes = files.map(({ entity, source, date, manifest }) => {
    // Without a key a range cannot overlap other loads, so it takes the place of all that it covers.
    const from = specOf(context.specs, entity).key.length === 0 ? (manifest?.from ?? date) : date;
    return { entity, source, from };
  });
  const lasts = [];
  for (const file of files) lasts.push(await lastLoad(context.db, file));
  if (!lasts.some((last, at) => last && compareSlots(last, files[at]!) >= 0)) {
    const [file] = files as [Placed];
    throw new UsageError(
      `${feedName(file)} has not loaded ${slotInWords(file)} or a later date, and ${only}. Use: gateway retry ${id}`,
    );
  }

  const feeds = await planFeeds(context, changes);
  await checkTables(context, feeds);
  const newcomers = [];
  for (const record of files) {
    const { loads } = feeds.find((planned) => feedName(planned) === feedName(record))!;
    await checkNextCanFollow(context, record, loads);
    newcomers.push({ record, replaces: loads.filter((load) => isReplacedBy(context, record, load)) });
  }
  const unchanged = await unchangedLoads(context, feeds, isBeforeAny(files));
  return { action: "replace", subject: String(id), feeds, remade: [], newcomers, unchanged };
}

const isBeforeAny = (files: Placed[]) => (load: Load) =>
  files.some((file) => feedName(file) === feedName(load) && file.date === load.date && compareSlots(load, file) < 0);

/** A file with a number takes no other number's place. */
function isReplacedBy({ specs }: RepairContext, record: Placed, load: Load): boolean {
  if (load.date === record.date) return isSameSlot(load, record);
  return (
    load.date < record.date &&
    load.date >= (record.manifest?.from ?? record.date) &&
    specOf(specs, record.entity).key.length === 0
  );
}

async function checkNextCanFollow({ specs, db }: RepairContext, record: Placed, loads: Load[]): Promise<void> {
  const { key, calendar, start, sequence } = specOf(specs, record.entity);
  const { name, entity, source, date } = record;
  if (sequence && record.sequence === null && loads.some((load) => load.date === date && load.sequence !== null))
    throw new UsageError(
      `${name} has no number, so it has no place among the files of ${date}. See: gateway show ${record.id}`,
    );
  const next = loads.find((load) => load.date > date);
  if (!next) return;
  if (key.length === 0 && next.from <= date) throw overlap(record, next);
  const [position] = await readPositions(db, { entity, source });
  const missing = nextExpected(calendar, start, { last: date, skips: position!.skips });
  if (missing && missing < next.from) {
    throw new UsageError(
      `With ${name} in its place, ${feedName(record)} would wait for ${missing}, and its loads from ${next.from} on could not follow. ` +
        `Nothing was changed. Replace that date's file first, or skip the date.`,
    );
  }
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
  const unchanged = await unchangedLoads(context, feeds, isBeforeAny([record as Placed]));
  const newcomers = [{ record, replaces: [] }];
  return { action: "retry", subject: String(record.id), feeds, remade: [], newcomers, unchanged };
}

// Whether a feed's loads could follow one another, once new files have been put among them.
import { nextExpected } from "../calendar/position.js";
import { selectFiles, type FileRecord } from "../control/files.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { datesInWords, plural } from "../values/words.js";
import type { Load } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { specOf, type FeedPlan, type Newcomer, type RepairContext } from "./plan.js";
import { MOST_DATES_COUNTED } from "./skip.js";

/** `newcomers` are the feed's own. */
export async function checkPlacing(context: RepairContext, feed: FeedPlan, newcomers: Newcomer[]): Promise<void> {
  const { key, calendar, start, sequence } = specOf(context.specs, feed.entity);
  const { entity, source, loads } = feed;
  const replaced = new Set(newcomers.flatMap(({ replaces }) => replaces));
  const records = newcomers.map(({ record }) => record);
  const following: (Load | Pick<Load, "from" | "date">)[] = [
    ...loads.filter((load) => !replaced.has(load)),
    ...records.map(({ date, manifest }) => ({ date: date!, from: manifest?.from ?? date! })),
  ].sort((a, b) => a.date.localeCompare(b.date));
  const [{ skips } = { skips: [] }] = await readPositions(context.db, { entity, source });

  const missing = new Set<IsoDate>();
  for (const record of records) {
    const date = record.date!;
    if (sequence && record.sequence === null && loads.some((load) => load.date === date && load.sequence !== null))
      throw new UsageError(
        `${record.name} has no number, so it has no place among the files of ${date}. See: gateway show ${record.id}`,
      );
    const next = following.find((each) => each.date > date);
    if (!next) continue;
    if (key.length === 0 && next.from <= date && "file" in next) throw overlap(record, next);
    const after = (last: IsoDate) => nextExpected(calendar, start, { last, skips });
    for (let day = after(date); day && day < next.from && missing.size < MOST_DATES_COUNTED; day = after(day))
      missing.add(day);
  }
  if (missing.size > 0) throw gap(context, feed, records, [...missing].sort());
}

function overlap({ name }: FileRecord, { file, from, date }: Load): UsageError {
  return new UsageError(
    `${name} covers only a part of ${file}, which was loaded for ${from}..${date}, and rows without a key cannot be told apart. ` +
      `Nothing was changed. Ask for a file that covers all of those dates.`,
  );
}

const MOST_DATES_NAMED = 5;

/** A date is to be skipped only if no file has come for it. */
function gap({ home }: RepairContext, feed: Feed, records: FileRecord[], missing: IsoDate[]): UsageError {
  const name = feedName(feed);
  const clause = `WHERE status = 'quarantined' AND entity = ? AND source IS ?
    AND date IN (SELECT value FROM json_each(?)) ORDER BY date LIMIT 1`;
  const [come] = selectFiles(home, clause, feed.entity, feed.source, JSON.stringify(missing));
  const placed =
    records.length === 1 ? `${records[0]!.name} in its place` : `${plural(records.length, "file")} in their places`;
  const dates = missing.slice(0, MOST_DATES_NAMED).join(", ") + (missing.length > MOST_DATES_NAMED ? " and more" : "");
  const advice = come
    ? `${come.name} has come for ${come.date}, and is quarantined. For what to do: gateway show ${come.id}`
    : `Have what is missing sent, and then run "gateway replace --all". If it will not come, first: ` +
      `gateway skip ${name} ${datesInWords(missing[0], missing.at(-1)!)} --reason "…"`;
  return new UsageError(
    `With ${placed}, ${name} would wait for ${dates}, and its later loads could not follow. Nothing was changed. ${advice}`,
  );
}

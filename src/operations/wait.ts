// Waits for a date of a feed, for a scheduler whose next task reads the tables. It only asks, and takes no lock.
import { setTimeout as sleep } from "node:timers/promises";
import sql from "sql-template-tag";
import { namedFeed } from "../audit/reader.js";
import { isOnCalendar } from "../calendar/calendar.js";
import { isAfterEnd } from "../calendar/position.js";
import { fileByKey, selectFiles } from "../control/files.js";
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { faultOf, type Fault } from "../intake/fault.js";
import { afterAnyMove, withReader } from "../intake/home-target.js";
import { namedSlot } from "../repair/named.js";
import { feedsOfSpec } from "../spec/entity-spec.js";
import { readSpecs } from "../spec/read-specs.js";
import { duration } from "../spec/yaml/setting-types.js";
import { includesDate } from "../values/date-range.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { slotInWords, type Slot } from "../values/slot.js";
import { dateValue } from "../warehouse/layout.js";
import { inForce, loadInSlot, readLoads, type Load } from "../warehouse/loads.js";
import { readNumbering } from "../warehouse/numbers.js";
import { readPositions } from "../warehouse/positions.js";

export interface Waited extends Feed, Slot {
  feed: string;
  status: "loaded" | "skipped" | "waiting";
  /** For one that is still waited for: what has come for it, if anything. */
  file?: { id: number; status: string };
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 2000;

/** An entity alone stands for all of its sources. `faults` are those of the last look. */
export async function waitFor(
  home: Home,
  request: { feed: string; date: string; timeout: string },
  onNote: (note: string) => void,
): Promise<{ feeds: Waited[]; faults: Fault[] }> {
  const { spec, source } = namedFeed(readSpecs(home.dir, home.settings), request.feed);
  const { date, sequence } = namedSlot(request.date);
  const slot = { date, ...(sequence != null && { sequence }) };
  if (sequence != null && spec.sequence === undefined)
    throw new UsageError(`${spec.entity} has one file a date, so name the date without a number.`);
  const { data: timeout } = duration.safeParse(request.timeout);
  if (timeout === undefined) throw new UsageError("--timeout must be a length of time such as 30s, 10m or 2h.");
  if (isAfterEnd(spec, date)) onNote(`${spec.entity} ends on ${spec.end}, so no file is expected for ${date}.`);
  else if (!isOnCalendar(spec.calendar, date))
    onNote(`${date} is not on the calendar of ${spec.entity}, so no file is expected for it.`);

  const feeds = feedsOfSpec(spec)
    .filter((feed) => source === null || feed.source === source)
    .map((feed): Waited => ({ feed: feedName(feed), ...feed, ...slot, status: "waiting" }));
  const awaited = () => feeds.filter(({ status }) => status === "waiting");
  async function look(db: Database | null): Promise<Fault[]> {
    for (const feed of db ? awaited() : []) feed.status = await statusOf(home, db!, feed);
    return [];
  }

  const deadline = performance.now() + timeout;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    // A target that is down may be back in time. A wrong setting will not mend itself.
    const faults = await withReader(afterAnyMove(home), look).catch((error) =>
      error instanceof UsageError ? Promise.reject(error) : [faultOf(error)],
    );
    const left = deadline - performance.now();
    if (awaited().length === 0 || left <= 0) return { feeds: feeds.map((feed) => withFile(home, feed)), faults };
    await sleep(Math.min(pause, left));
  }
}

async function statusOf(
  home: Home,
  db: Database,
  { entity, source, date, sequence }: Waited,
): Promise<Waited["status"]> {
  const feed = { entity, source };
  const load = (await loadInSlot(db, feed, { date, sequence })) ?? (await loadOfRange(db, feed, date));
  // SQLite's import table commits just after the load, and the home records the file after both.
  if (load) return (fileByKey(home, load.fileKey)?.status ?? "loaded") === "loaded" ? "loaded" : "waiting";
  const [position] = await readPositions(db, feed);
  if (includesDate(position?.skips ?? [], date)) return "skipped";
  if (sequence == null) return "waiting";
  const { skipped } = await readNumbering(db, feed);
  const isSkipped = skipped.some((range) => range.date === date && range.first <= sequence && sequence <= range.last);
  return isSkipped ? "skipped" : "waiting";
}

/** A file for several dates is dated by the last of them. */
async function loadOfRange(db: Database, feed: Feed, date: string): Promise<Load | undefined> {
  const later = sql`${inForce(feed)} and "date" > ${dateValue(db.dialect, date)}`;
  const [next] = await readLoads(db, sql`${later} order by "date", id ${db.dialect.limit(1)}`);
  return next && next.from <= date ? next : undefined;
}

function withFile(home: Home, waited: Waited): Waited {
  const { entity, source, date, sequence = null, status } = waited;
  const clause = `WHERE date = ? AND entity = ? AND source IS ? AND coalesce(sequence = ?, true)
    AND status IN ('arriving', 'held', 'quarantined') ORDER BY id DESC LIMIT 1`;
  const [file] = status === "waiting" ? selectFiles(home, clause, date, entity, source, sequence) : [];
  return file ? { ...waited, file: { id: file.id, status: file.status } } : waited;
}

export function waitedInWords({ feed, status, file, ...slot }: Waited): string {
  const what = `${feed} for ${slotInWords(slot)}`;
  if (status !== "waiting") return `${what} ${status === "loaded" ? "has loaded" : "is skipped"}.`;
  const why = file
    ? `Its file is ${file.status}. See: gateway show ${file.id}`
    : "No file has come for it. See: gateway status";
  return `${what} has not loaded. ${why}`;
}

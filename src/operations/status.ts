// Where every feed stands. It takes no lock, and answers from the home's own records while the target is down.
import { opendir } from "node:fs/promises";
import type { NewAlert } from "../control/alerts.js";
import { statement } from "../control/control.js";
import type { Home } from "../home/home.js";
import { faultOf, inboxError, specFaults, type Fault } from "../intake/fault.js";
import type { Specs } from "../spec/entity-spec.js";
import { localInboxes } from "../spec/inbox-settings.js";
import { readSpecs } from "../spec/read-specs.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName } from "../values/feed.js";
import { plural } from "../values/words.js";
import { awaitedView, waitInWords, type AwaitedView } from "./awaited.js";
import { inboxViews } from "./inboxes.js";
import { lateAlerts } from "./late-feeds.js";
import { ownPositions, standingAt, targetPositions, type Standing, type Waiting } from "./standing.js";

export interface FeedStatus extends Waiting {
  /** Null, like `entity`, for the files that belong to no feed with a sound spec. */
  feed: string | null;
  entity: string | null;
  source: string | null;
  lastDate: IsoDate | null;
  /** The number of its last load, where it has several a date. */
  lastSequence?: number;
  nextExpected: IsoDate | null;
  /** The numbers, parts and markers that files of it wait for, if any do. */
  awaited?: AwaitedView[];
  late: boolean;
  /** Set once its spec's `end` has come, and it owes nothing. */
  ended?: true;
  /** Whether its rows may lack what a late parent brought. `notes` then says what to do. */
  stale: boolean;
  /** Set where its spec cannot be read, so that nothing is known of what comes next. */
  specBroken?: true;
}

export interface Status {
  feeds: FeedStatus[];
  /** False where the target could not be asked, and the dates are from the home's own records. */
  fromTarget: boolean;
  /** One for each late feed. */
  late: NewAlert[];
  notes: string[];
  faults: Fault[];
}

const MOST_AWAITED = 3;

const NO_FEED = {
  feed: null,
  entity: null,
  source: null,
  lastDate: null,
  nextExpected: null,
  late: false,
  stale: false,
};

export async function status(home: Home, specs = readSpecs(home.dir, home.settings)): Promise<Status> {
  const faults = specFaults(specs);
  let fromTarget = true;
  const positions = await targetPositions(home, specs, faults).catch((error) => {
    fromTarget = false;
    faults.push(faultOf(error));
    return ownPositions(home, specs);
  });
  for (const { path } of localInboxes(home.settings.inboxes)) {
    await opendir(path).then(
      (folder) => folder.close(),
      (error) => faults.push(faultOf(inboxError(path, error))),
    );
  }
  faults.push(...inboxViews(home).flatMap((inbox) => inbox.faults));

  const { feeds, strays } = standingAt(home, specs, positions);
  const ofNoFeed = Object.values(strays).some(Boolean) ? [{ ...NO_FEED, ...strays }] : [];
  const late = lateAlerts(home, feeds);
  // A feed that expects no date in particular has no column that says why it is late.
  const silent = late.filter(({ subject }) => feeds.some(({ feed, next }) => feed === subject && next === null));
  const notes = [...feeds.flatMap(({ stale }) => stale ?? []), ...silent].map(({ text }) => text);
  for (const { feed, awaited } of feeds) {
    if (silent.some(({ subject }) => subject === feed)) continue;
    notes.push(...awaited.slice(0, MOST_AWAITED).map((each) => `${feed} ${waitInWords(each)}`));
    const more = awaited.length - MOST_AWAITED;
    if (more > 0) notes.push(`${feed} waits for the files of ${plural(more, "more date")}. --json lists them.`);
  }
  return { feeds: [...feeds.map(statusOf), ...brokenFeeds(home, specs), ...ofNoFeed], fromTarget, late, notes, faults };
}

/** By the home's own records. Their waiting files are counted with those of no known feed. */
function brokenFeeds(home: Home, { entities, broken }: Specs): FeedStatus[] {
  const sql = "SELECT source, max(date) AS lastDate FROM files WHERE status = 'loaded' AND entity = ? GROUP BY source";
  const names = new Set(broken.flatMap(({ entity }) => (entity === null || entities.has(entity) ? [] : entity)));
  return [...names].flatMap((entity) => {
    const loaded = statement<Pick<FeedStatus, "source" | "lastDate">>(home, sql).all(entity);
    return (loaded.length > 0 ? loaded : [{ source: null, lastDate: null }]).map((known) => ({
      ...{ ...NO_FEED, arriving: 0, held: 0, quarantined: 0 },
      ...{ ...known, entity, feed: feedName({ entity, source: known.source }), specBroken: true as const },
    }));
  });
}

export function statusOf(standing: Standing): FeedStatus {
  const { feed, entity, source, position, next, owed: _, ended, stale, awaited, ...rest } = standing;
  const { last, lastSequence } = position;
  return {
    ...{ feed, entity, source, lastDate: last, ...(lastSequence != null && { lastSequence }), nextExpected: next },
    ...{ ...rest, stale: stale !== null, ...(awaited.length > 0 && { awaited: awaited.map(awaitedView) }) },
    ...(ended && { ended }),
  };
}

// What holds feeds up, in groups, each with the number of held files that wait behind it.
import { statement } from "../../control/control.js";
import { selectFiles } from "../../control/files.js";
import { lookedUpBy } from "../../repair/looked-up-by.js";
import { feedName, type Feed } from "../../values/feed.js";
import { rowOf, rowsOf } from "./file-rows.js";
import { rewoundGroups } from "./rewound.js";
import type { Standing } from "./standing.js";
import { knownFeed, type ViewerContext } from "./viewer.js";

/** Of quarantined groups, and of held files. */
const MOST_LISTED = 8;

type Waiting = Feed & { id: number; date: string | null; cause: string | null };

/** What holds most up comes first. `loading` has the ids of the files that are being loaded. */
export function blockersOf(viewer: ViewerContext, feeds: Standing[], loading: { has(id: number): boolean }) {
  const byName = new Map(feeds.map((feed) => [feed.feed, feed]));
  /** Its own held files, and those of the feeds that look it up. */
  function heldBehind(blocked: Standing[]): number {
    const all = new Set(blocked);
    for (const feed of all)
      for (const child of lookedUpBy(viewer.specs, feed).map((each) => byName.get(feedName(each))!))
        if (child.held > 0 && (child.next === null || child.next >= (feed.next ?? ""))) all.add(child);
    return [...all].reduce((sum, { held }) => sum + held, 0);
  }

  const quarantined = quarantinedGroups(viewer).map(({ feed, files }) => {
    const standing = byName.get(feed ?? "");
    const awaited = standing && files.find(({ date }) => isAwaited(standing, date));
    const dates = feed === null ? [] : files.flatMap(({ date }) => date ?? []);
    const held = awaited ? heldBehind([standing]) : 0;
    return {
      feed,
      count: files.length,
      id: (awaited ?? files[0]!).id,
      from: dates[0],
      to: dates.at(-1),
      held,
      awaited,
    };
  });
  quarantined.sort((a, b) => b.held - a.held || Number(!!b.awaited) - Number(!!a.awaited) || b.id - a.id);

  const rewound = rewoundGroups(viewer, feeds);
  // A feed is told of once: by the file that it waits for if it has one, else as late, else by its first held file.
  const told = new Set([
    ...quarantined.flatMap(({ feed, awaited }) => (awaited ? feed : [])),
    ...rewound.flatMap(({ feeds }) => feeds),
  ]);
  const firstHeld = firstHeldFiles(viewer);
  const late = feeds.filter(({ feed, late, next }) => late && !told.has(feed) && firstHeld.get(feed)?.date !== next);
  for (const { feed } of late) told.add(feed);
  const toRebuild = new Set(viewer.target.toRebuild.map(({ entity }) => entity));
  const held = [...firstHeld]
    .filter(([feed, { id, entity }]) => !told.has(feed) && !loading.has(id) && !toRebuild.has(entity!))
    .filter(([, { sound, reason }]) => sound !== null || reason !== null)
    .map(([feed, record]) => ({ record, held: byName.has(feed) ? heldBehind([byName.get(feed)!]) : 0 }))
    .sort((a, b) => b.held - a.held);

  const items = [
    ...quarantined
      .slice(0, MOST_LISTED)
      .map(({ id, awaited, ...group }) => ({ kind: "quarantined", ...group, file: rowsOf(viewer, [id])[0]! })),
    ...rewound.map((group) => ({
      kind: "rewound",
      ...group,
      held: heldBehind(group.feeds.map((feed) => byName.get(feed)!)),
    })),
    ...byEntity(late).map((group) => ({ kind: "late", ...group, held: heldBehind(group.feeds) })),
    ...held.slice(0, MOST_LISTED).map(({ record, held }) => ({ kind: "held", file: rowOf(viewer, record), held })),
  ];
  const countOf = (groups: typeof quarantined) => groups.reduce((sum, { count }) => sum + count, 0);
  return {
    items: items.sort((a, b) => b.held - a.held),
    count: countOf(quarantined) + rewound.length + byEntity(late).length + held.length,
    moreQuarantined: countOf(quarantined.slice(MOST_LISTED)),
    moreHeld: held.slice(MOST_LISTED).length,
  };
}

export function byEntity(feeds: Standing[]) {
  const entities = [...new Set(feeds.map(({ entity }) => entity))];
  return entities.map((entity) => ({ entity, feeds: feeds.filter((feed) => feed.entity === entity) }));
}

/** A feed that expects no date in particular waits only before its first load. */
function isAwaited({ next, position }: Standing, date: string | null): boolean {
  return date !== null && (next === null ? position.last === null : date === next);
}

/** By feed and first cause, each oldest first. The files of no known feed count as of one. */
function quarantinedGroups({ home, specs }: ViewerContext) {
  const sql = `SELECT id, entity, source, date, json_array(causes ->> '$[0].code', causes ->> '$[0].column') AS cause
    FROM files LEFT JOIN file_causes ON fileId = id WHERE status = 'quarantined' ORDER BY date NULLS LAST, id`;
  const groups = new Map<string, { feed: string | null; files: Waiting[] }>();
  for (const file of statement<Waiting>(home, sql).all()) {
    const feed = knownFeed(specs, file);
    const key = `${feed} ${file.cause}`;
    if (!groups.has(key)) groups.set(key, { feed, files: [] });
    groups.get(key)!.files.push(file);
  }
  return [...groups.values()];
}

/** By feed. The rest wait for these. */
function firstHeldFiles({ home }: ViewerContext) {
  const first = "SELECT id FROM (SELECT id, min(date) FROM files WHERE status = 'held' GROUP BY entity, source)";
  const files = selectFiles(home, `WHERE id IN (${first}) ORDER BY id`);
  return new Map(files.map((file) => [feedName({ entity: file.entity ?? "", source: file.source }), file]));
}

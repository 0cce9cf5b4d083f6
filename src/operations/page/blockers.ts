// What holds feeds up, in groups, each with the number of held files that wait behind it.
import { statement } from "../../control/control.js";
import { PLACE_IN_FEED, selectFiles, type FileRecord } from "../../control/files.js";
import { IS_INNOCENT_SHARE } from "../../control/findings.js";
import { lookedUpBy } from "../../repair/looked-up-by.js";
import { feedName, type Feed } from "../../values/feed.js";
import { slotInWords } from "../../values/slot.js";
import { idsIn } from "../waiting-sets.js";
import { rowOf, rowsOf } from "./file-rows.js";
import { rewoundGroups } from "./rewound.js";
import { byEntity, type Standing } from "./standing.js";
import { knownFeed, setsOf, type ViewerContext } from "./viewer.js";

/** Of quarantined groups, and of held files. */
const MOST_LISTED = 8;

type Waiting = Pick<FileRecord, "id" | "date" | "sequence"> & Feed & { cause: string | null; isInnocent: 0 | 1 };

/** What holds most up comes first. `loading` has the ids of the files that are being loaded. */
export function blockersOf(viewer: ViewerContext, feeds: Standing[], loading: { has(id: number): boolean }) {
  const byName = new Map(feeds.map((feed) => [feed.feed, feed]));
  const heldBehind = (names: string[]) =>
    withFeedsBehind(viewer, byName, names).reduce((sum, { held }) => sum + held, 0);

  const refused = quarantinedGroups(viewer, byName);
  const quarantined = refused
    .filter(({ isInnocent }) => !isInnocent)
    .map((group) => ({ ...group, held: group.isAwaited ? heldBehind([group.feed!]) : 0 }))
    .sort((a, b) => b.held - a.held || Number(b.isAwaited) - Number(a.isAwaited) || b.id - a.id);
  const rewound = rewoundGroups(viewer, feeds);
  const lacking = feeds.flatMap(({ late, awaited }) =>
    awaited.filter(({ kind, isStalled }) => kind === "files" && (isStalled || late)),
  );
  const incomplete = [...new Set(lacking.map(({ fileId }) => fileId))];

  // A feed is told of once: by the file that it waits for if it has one, else as late, else by its first held file.
  const told = new Set(refused.flatMap(({ feed, isAwaited }) => (isAwaited ? feed! : [])));
  for (const feed of rewound.flatMap((group) => group.feeds)) told.add(feed);
  for (const awaited of lacking) told.add(feedName(awaited));
  const firstHeld = firstHeldFiles(viewer);
  const hasCome = ({ feed, next }: Standing) =>
    firstHeld.has(feed) && (next === null || firstHeld.get(feed)!.date! <= next);
  const late = feeds.filter((each) => each.late && !told.has(each.feed) && !hasCome(each));
  for (const { feed } of late) told.add(feed);
  for (const { feed, entity } of feeds)
    if (viewer.target.toRebuild.some((each) => each.entity === entity)) told.add(feed);
  const behindTold = new Set(withFeedsBehind(viewer, byName, [...told]).map(({ feed }) => feed));
  const held = [...firstHeld]
    .filter(([feed, { id, sound, reason }]) => !told.has(feed) && !loading.has(id) && (sound ?? reason) !== null)
    .map(([feed, record]) => ({ feed, file: rowOf(viewer, record), held: heldBehind([feed]) }))
    .filter(({ feed, file }) => !(behindTold.has(feed) && file.causes[0]?.code === "parent-behind"))
    .sort((a, b) => b.held - a.held);

  const items = [
    ...quarantined
      .slice(0, MOST_LISTED)
      .map((group) => ({ kind: "quarantined", ...group, file: rowsOf(viewer, [group.id])[0]! })),
    ...rowsOf(viewer, incomplete.slice(0, MOST_LISTED)).map((file) => ({
      ...{ kind: "incomplete", file },
      held: heldBehind([file.feed ?? ""]) - Number(file.status === "held"),
    })),
    ...rewound.map((group) => ({ kind: "rewound", ...group, held: heldBehind(group.feeds) })),
    ...byEntity(late).map((group) => ({
      kind: "late",
      ...group,
      held: heldBehind(group.feeds.map(({ feed }) => feed)),
    })),
    ...held.slice(0, MOST_LISTED).map((each) => ({ kind: "held", ...each })),
  ];
  const countOf = (groups: typeof quarantined) => groups.reduce((sum, { count }) => sum + count, 0);
  return {
    items: items.sort((a, b) => b.held - a.held),
    count: countOf(quarantined) + rewound.length + byEntity(late).length + held.length + incomplete.length,
    moreQuarantined: countOf(quarantined.slice(MOST_LISTED)),
    moreIncomplete: incomplete.slice(MOST_LISTED).length,
    moreHeld: held.slice(MOST_LISTED).length,
  };
}

/** These feeds, and those whose held files look them up for a date that they have not reached. */
function withFeedsBehind({ specs }: ViewerContext, byName: Map<string, Standing>, names: string[]): Standing[] {
  const all = new Set(names.flatMap((name) => byName.get(name) ?? []));
  for (const feed of all)
    for (const child of lookedUpBy(specs, feed).map((each) => byName.get(feedName(each))!))
      if (child.held > 0 && (child.next === null || child.next >= (feed.next ?? ""))) all.add(child);
  return [...all];
}

/** A feed that expects no date in particular waits only before its first load. */
function waitsFor({ next, position, awaited }: Standing, { id, date, sequence }: Waiting): boolean {
  if (awaited.some(({ comeAs }) => comeAs?.id === id)) return true;
  if (date === position.last && sequence === (position.lastSequence ?? NaN) + 1) return true;
  return date !== null && (next === null ? position.last === null : date === next);
}

/** By feed and first cause. `id` is of the file that the feed waits for, or else of the oldest. */
function quarantinedGroups({ home, specs }: ViewerContext, byName: Map<string, Standing>) {
  const sql = `SELECT id, entity, source, date, sequence, ${IS_INNOCENT_SHARE} AS isInnocent,
      json_array(causes ->> '$[0].code', causes ->> '$[0].column') AS cause
    FROM files LEFT JOIN file_causes ON fileId = id WHERE status = 'quarantined' ORDER BY date NULLS LAST, sequence, id`;
  const groups = new Map<string, { feed: string | null; files: Waiting[] }>();
  for (const file of statement<Waiting>(home, sql).all()) {
    const feed = knownFeed(specs, file);
    const key = `${feed} ${file.cause}`;
    if (!groups.has(key)) groups.set(key, { feed, files: [] });
    groups.get(key)!.files.push(file);
  }
  return [...groups.values()].map(({ feed, files }) => {
    const awaited = feed === null ? undefined : files.find((file) => waitsFor(byName.get(feed)!, file));
    const dates = feed === null ? [] : files.flatMap((file) => slotInWords(file) || []);
    const { id, isInnocent } = awaited ?? files[0]!;
    return {
      feed,
      id,
      isInnocent,
      count: files.length,
      from: dates[0],
      to: dates.at(-1),
      isAwaited: awaited !== undefined,
    };
  });
}

/** By feed. The rest wait for these. */
function firstHeldFiles(viewer: ViewerContext) {
  const first = `SELECT id FROM (SELECT id, min(${PLACE_IN_FEED}) FROM files
    WHERE status = 'held' AND id NOT IN (SELECT value FROM json_each(?)) GROUP BY entity, source)`;
  const files = selectFiles(viewer.home, `WHERE id IN (${first}) ORDER BY id`, JSON.stringify(idsIn(setsOf(viewer))));
  return new Map(files.map((file) => [feedName({ entity: file.entity ?? "", source: file.source }), file]));
}

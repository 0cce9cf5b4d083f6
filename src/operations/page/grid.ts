// Feeds by date.
import { isOnCalendar } from "../../calendar/calendar.js";
import { isLate } from "../../calendar/lateness.js";
import { isAfterEnd } from "../../calendar/position.js";
import { statement } from "../../control/control.js";
import { nowIn } from "../../home/clock.js";
import type { IsoDate } from "../../values/column-type.js";
import { includesDate } from "../../values/date-range.js";
import { feedName, parseFeed, type Feed } from "../../values/feed.js";
import { awaitedInWords } from "../awaited.js";
import { idsIn } from "../waiting-sets.js";
import { gridDates, NARROW_COLUMNS } from "./grid-dates.js";
import { rewoundFiles } from "./rewound.js";
import { byEntity, type Standing } from "./standing.js";
import { setsOf, type ViewerContext } from "./viewer.js";

/** The most pressing first. A date with several files or sources shows the first of their states. */
const STATES = ["quarantined", "rewound", "late", "held", "arriving", "expected", "loaded", "skipped"] as const;
type State = (typeof STATES)[number];

interface Cell {
  state: State | null;
  fileId?: number;
  /** Where the feed has several files a date: how many are in each state, the most pressing first. */
  counts?: Partial<Record<State, number>>;
}

type DatedCell = Cell & { feed: string; date: IsoDate; count?: number };

const rank = (state: string | null) => (state === null ? STATES.length : STATES.indexOf(state as State));

export function gridOf(viewer: ViewerContext, feeds: Standing[], to?: IsoDate) {
  const { home, specs } = viewer;
  const now = nowIn(home);
  const { dates, links } = gridDates(viewer, feeds, now.date, to);

  const filesWhere = (rest: string, ...values: string[]) =>
    statement<Feed & { fileId: number; date: IsoDate; state: State; count: number }>(
      home,
      `SELECT min(id) AS fileId, entity, source, date, status AS state, count(*) AS count FROM files ${rest}
        GROUP BY date, entity, source, status`,
    )
      .all(...values)
      .map((row): DatedCell => ({ ...row, feed: feedName(row) }));
  const sets = setsOf(viewer);
  const waiting = [
    ...filesWhere(
      `INDEXED BY files_by_status WHERE status IN ('quarantined', 'held', 'arriving') AND date IS NOT NULL
        AND id NOT IN (SELECT value FROM json_each(?))`,
      JSON.stringify(idsIn(sets)),
    ),
    ...sets.flatMap(({ first: { id, date, status, ...feed } }): DatedCell[] =>
      date === null ? [] : [{ state: status as State, fileId: id, feed: feedName(feed), date }],
    ),
    ...rewoundFiles(viewer, feeds).map(({ id, feed, date }): DatedCell => ({
      state: "rewound",
      fileId: id,
      feed,
      date: date!,
    })),
  ];
  const loaded = filesWhere(
    "INDEXED BY files_by_date WHERE date IN (SELECT value FROM json_each(?)) AND status = 'loaded'",
    JSON.stringify(dates),
  );
  const files = new Map<string, Cell>();
  const worstFirst = [...waiting, ...loaded].sort((a, b) => rank(a.state) - rank(b.state));
  for (const { feed, date, state, fileId, count = 1 } of worstFirst) {
    const key = `${feed} ${date}`;
    const isNumbered = specs.entities.get(parseFeed(feed).entity)?.sequence !== undefined;
    if (!files.has(key)) files.set(key, { state, fileId, ...(isNumbered && { counts: {} }) });
    const { counts } = files.get(key)!;
    if (counts) counts[state!] = (counts[state!] ?? 0) + count;
  }
  const firstLoad = statement<{ first: IsoDate | null }>(
    home,
    "SELECT min(date) AS first FROM files WHERE status = 'loaded' AND entity = ? AND source IS ?",
  );

  const entities = byEntity(feeds).map(({ entity, feeds: own }) => {
    const { calendar, due, end, sources } = specs.entities.get(entity)!;
    const unmet = dates.map((date): State | null => {
      if (calendar.days === "any" || !isOnCalendar(calendar, date)) return null;
      return isLate(calendar, due, date, now) ? "late" : "expected";
    });
    const names = new Set(own.map(({ feed }) => feed));
    const troubles = [
      ...waiting.filter(({ feed }) => names.has(feed)),
      ...own.flatMap((standing): DatedCell[] => {
        const [feed, date] = [standing.feed, lateDate(standing)];
        return date !== null && !files.has(`${feed} ${date}`) ? [{ state: "late", feed, date }] : [];
      }),
    ];
    const troubled = new Set(troubles.flatMap(({ feed, state }) => (state === "arriving" ? [] : feed)));
    const rows = own.map((feed) => {
      const { last, skips } = feed.position;
      const first = firstLoad.get(entity, feed.source)!.first ?? last;
      const cells = dates.map((date, at): Cell => {
        const file = files.get(`${feed.feed} ${date}`);
        if (file || !unmet[at]) return file ?? { state: date === lateDate(feed) ? "late" : null };
        if (isAfterEnd({ end }, date)) return { state: null };
        if (includesDate(skips, date)) return { state: "skipped" };
        // Feeds load in order, so a date that has been passed came in a range, or through another home.
        if (last !== null && date <= last) return { state: first! <= date ? "loaded" : null };
        return { state: feed.next !== null && date >= feed.next ? unmet[at] : null };
      });
      return {
        ...feed,
        cells,
        isTroubled:
          feed.neverSent ||
          troubled.has(feed.feed) ||
          feed.quarantined + feed.held > 0 ||
          feed.awaited.some(({ isStalled }) => isStalled),
        awaits: feed.awaited.map((each) => ({ words: awaitedInWords(each), fileId: each.comeAs?.id ?? each.fileId })),
      };
    });
    return {
      entity,
      rows,
      totals: sources && dates.map((_, at) => totalOf(rows.map(({ cells }) => cells[at]!))),
      elsewhere: { wide: outside(troubles, dates), narrow: outside(troubles, dates.slice(-NARROW_COLUMNS)) },
    };
  });
  return { dates, links, entities, today: now.date };
}

/** A feed that expects no date in particular is shown as late on the day of its deadline. */
function lateDate({ late, next, owed }: Standing): IsoDate | null {
  return late ? (next ?? owed!.by.date) : null;
}

/** The most pressing state among an entity's sources, and how many are in it. */
function totalOf(cells: Cell[]): { state: State | null; count: number } {
  const state = STATES[Math.min(...cells.map((cell) => rank(cell.state)))] ?? null;
  return { state, count: cells.filter((cell) => cell.state === state).length };
}

/** For each state of trouble on dates that have no column, the first such date and how many more there are. */
function outside(troubles: DatedCell[], columns: IsoDate[]) {
  const hidden = troubles.filter(({ date }) => !columns.includes(date)).sort((a, b) => a.date.localeCompare(b.date));
  return STATES.flatMap((state) => {
    const alike = hidden.filter((each) => each.state === state);
    return alike[0] ? { ...alike[0], more: new Set(alike.map(({ date }) => date)).size - 1 } : [];
  });
}

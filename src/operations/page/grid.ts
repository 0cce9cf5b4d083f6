// Feeds by date.
import { isOnCalendar } from "../../calendar/calendar.js";
import { isLate } from "../../calendar/lateness.js";
import { statement } from "../../control/control.js";
import { nowIn } from "../../home/clock.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import { feedName, type Feed } from "../../values/feed.js";
import type { Configuration } from "../serve/service.js";
import type { Standing } from "./standing.js";

const DAYS = 14;

/** The most pressing first. A date with several files or sources shows the first of their states. */
const STATES = ["quarantined", "late", "held", "arriving", "expected", "loaded", "skipped"] as const;
type State = (typeof STATES)[number];

interface Cell {
  state: State | null;
  fileId?: number;
}

const rank = (state: string | null) => (state === null ? STATES.length : STATES.indexOf(state as State));

/** Up to `to`. Without it, up to today or, where no feed has been near today, to where they have come. */
export function gridOf({ home, specs }: Configuration, feeds: Standing[], to?: IsoDate) {
  const now = nowIn(home);
  const latest = feeds.reduce((most, { position: { last } }) => (last && last > most ? last : most), "");
  const end = to ?? (latest && latest < addDays(now.date, -DAYS) ? addDays(latest, 4) : now.date);
  const dates = Array.from({ length: DAYS }, (_, at) => addDays(end, at + 1 - DAYS));

  const files = new Map<string, Cell>();
  const sql = `SELECT id, entity, source, date, status FROM files INDEXED BY files_by_date
    WHERE date BETWEEN ? AND ? AND status IN ('quarantined', 'held', 'arriving', 'loaded')`;
  for (const row of statement<Feed & { id: number; date: string; status: State }>(home, sql).all(dates[0], end)) {
    const key = `${feedName(row)} ${row.date}`;
    if (rank(row.status) < rank(files.get(key)?.state ?? null)) files.set(key, { state: row.status, fileId: row.id });
  }
  const firstLoad = statement<{ first: IsoDate | null }>(
    home,
    "SELECT min(date) AS first FROM files WHERE status = 'loaded' AND entity = ? AND source IS ?",
  );

  const entities = [...new Set(feeds.map(({ entity }) => entity))].map((entity) => {
    const { calendar, due, sources } = specs.entities.get(entity)!;
    const unmet = dates.map((date): State | null => {
      if (calendar.days === "any" || !isOnCalendar(calendar, date)) return null;
      return isLate(calendar, due, date, now) ? "late" : "expected";
    });
    const rows = feeds
      .filter((feed) => feed.entity === entity)
      .map((feed) => {
        const { last, skips } = feed.position;
        const first = firstLoad.get(entity, feed.source)!.first ?? last;
        const cells = dates.map((date, at): Cell => {
          const file = files.get(`${feed.feed} ${date}`);
          if (file || !unmet[at]) return file ?? { state: null };
          if (skips.some(({ from, to }) => from <= date && date <= to)) return { state: "skipped" };
          // Feeds load in order, so a date that has been passed came in a range, or through another home.
          if (last !== null && date <= last) return { state: first! <= date ? "loaded" : null };
          return { state: feed.next !== null && date >= feed.next ? unmet[at] : null };
        });
        return { ...feed, cells, isTroubled: feed.late || feed.quarantined + feed.held > 0 };
      });
    return { entity, rows, totals: sources && dates.map((_, at) => totalOf(rows.map(({ cells }) => cells[at]!))) };
  });
  const later = nearestLoad(home, "> ? ORDER BY date", end);
  return {
    dates,
    entities,
    today: now.date,
    earlier: nearestLoad(home, "< ? ORDER BY date DESC", dates[0]!),
    later: later && addDays(later, DAYS - 1),
  };
}

function nearestLoad(home: Configuration["home"], test: string, date: IsoDate): IsoDate | null {
  const sql = `SELECT date FROM files INDEXED BY files_by_date WHERE status = 'loaded' AND date ${test} LIMIT 1`;
  return statement<{ date: IsoDate }>(home, sql).get(date)?.date ?? null;
}

/** The most pressing state among an entity's sources, and how many are in it. */
function totalOf(cells: Cell[]): { state: State | null; count: number } {
  const state = STATES[Math.min(...cells.map((cell) => rank(cell.state)))] ?? null;
  return { state, count: cells.filter((cell) => cell.state === state).length };
}

// Which dates the grid shows, and where its links lead.
import { calendarOf, isOnCalendar, nextDate, previousDate, type Calendar } from "../../calendar/calendar.js";
import { statement } from "../../control/control.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import type { Configuration } from "../serve/service.js";
import type { Standing } from "./standing.js";

const COLUMNS = 14;
/** A narrow screen shows only the last of them. */
export const NARROW_COLUMNS = 7;
/** With fewer dates than this in two weeks, a calendar's own dates make better columns than days do. */
const FEWEST_DATES = 4;

const DAILY = calendarOf("daily");

/** Up to `to`. Without it, up to today or, where no feed has been near today, to where they have come. */
export function gridDates({ home, specs }: Configuration, feeds: Standing[], today: IsoDate, to?: IsoDate) {
  const calendar = columnCalendar([...new Set(feeds.map(({ entity }) => specs.entities.get(entity)!.calendar))], today);
  const step = (date: IsoDate, count: number): IsoDate =>
    count === 0 ? date : step((count > 0 ? nextDate : previousDate)(calendar, date), count - Math.sign(count));
  const onOrAfter = (date: IsoDate) => (isOnCalendar(calendar, date) ? date : step(date, 1));

  const latest = feeds.reduce((most, { position: { last } }) => (last && last > most ? last : most), "");
  const end = onOrAfter(to ?? (latest && latest < step(today, -COLUMNS) ? step(latest, 4) : today));
  const dates = Array.from({ length: COLUMNS }, (_, at) => step(end, at + 1 - COLUMNS));

  const entities = JSON.stringify([...new Set(feeds.map(({ entity }) => entity))]);
  const nearestFile = (test: string, date: IsoDate) => {
    const sql = `SELECT date FROM files INDEXED BY files_by_date WHERE status IN ('loaded', 'held', 'quarantined', 'rewound')
      AND entity IN (SELECT value FROM json_each(?)) AND date ${test} LIMIT 1`;
    return statement<{ date: IsoDate }>(home, sql).get(entities, date)?.date ?? null;
  };
  const after = nearestFile("> ? ORDER BY date", end);
  /** Each step is one screenful, so that no date is passed over. The jumps cross a stretch without files. */
  const linksFor = (columns: number) => {
    const before = nearestFile("< ? ORDER BY date DESC", dates.at(-columns)!);
    return {
      earlier: before && step(end, -columns),
      later: after || end < today ? step(end, columns) : null,
      jumpBack: before && before <= step(end, -2 * columns) ? before : null,
      jumpOn: after && after > step(end, columns) ? after : null,
    };
  };
  return { dates, links: { wide: linksFor(COLUMNS), narrow: linksFor(NARROW_COLUMNS) } };
}

function columnCalendar(calendars: Calendar[], today: IsoDate): Calendar {
  const [first] = calendars;
  if (!first || calendars.some(({ name }) => name !== first.name)) return DAILY;
  const days = Array.from({ length: COLUMNS }, (_, at) => addDays(today, -at));
  return days.filter((date) => isOnCalendar(first, date)).length < FEWEST_DATES ? first : DAILY;
}

// One feed's, or one entity's, loads over time, and what stands in its way.
import { previousDate } from "../../calendar/calendar.js";
import { dueInWords } from "../../calendar/lateness.js";
import { statement } from "../../control/control.js";
import { personalColumns } from "../../spec/erased-cells.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import type { Counts } from "../../values/feed.js";
import { datesInWords } from "../../values/words.js";
import { folderPatternOf } from "./delivery-files.js";
import { keyNames } from "./key-history.js";
import { numberSkipsToCome } from "./numbered-files.js";
import { reconciliationOf } from "./reconciliations.js";
import { rewoundGroups } from "./rewound.js";
import { DATES_FOR_USUAL, withUsualRows } from "./usual-rows.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";
import type { Standing } from "./standing.js";

const MOST_LOADS = 60;
/** Each date of an entity with sources may be hundreds of loads. */
const DATES_OF_SOURCES = 30;
const CHARTED = ["received", "inserted", "updated", "deleted", "rejected"] as const;

export type DayCounts = Pick<Counts, (typeof CHARTED)[number]> & { date: IsoDate };

/** `feeds` are one feed, or all the sources of one entity. */
export function feedDetail(viewer: ViewerContext, feeds: Standing[]) {
  const spec = viewer.specs.entities.get(feeds[0]!.entity)!;
  const { entity, mode, calendar, file } = spec;
  return {
    entity,
    mode,
    calendar: calendar.name,
    due: dueInWords(spec),
    end: spec.end,
    file,
    key: keyNames(viewer, entity),
    hasPersonal: personalColumns(spec).length > 0,
    days: withUsualRows(daysOf(viewer, feeds), MOST_LOADS),
    reconciliation: reconciliationOf(viewer, entity),
    rewound: rewoundGroups(viewer, feeds),
    skips: feeds.flatMap((feed) => [...skipsToCome(feed), ...numberSkipsToCome(viewer, feed)]),
    sequence: spec.sequence,
    folders: folderPatternOf(spec),
    isSpecBroken: viewer.specErrors.has(entity),
    specError: valuesOnly(viewer, viewer.specErrors.get(entity)),
    toRebuild: viewer.target.toRebuild.flatMap((each) =>
      each.entity === entity ? { message: valuesOnly(viewer, each.message) } : [],
    ),
  };
}

/** As much of each skip as the feed has not passed. */
function skipsToCome({ feed, position: { last, skips } }: Standing) {
  const first = last === null ? "" : addDays(last, 1);
  return skips.flatMap(({ from, to }) =>
    to < first ? [] : { feed, dates: datesInWords(from < first ? first : from, to) },
  );
}

function daysOf({ home, specs }: ViewerContext, feeds: Standing[]): DayCounts[] {
  const { entity, source } = feeds[0]!;
  const last = feeds
    .flatMap(({ position }) => position.last ?? [])
    .sort()
    .at(-1);
  if (last === undefined) return [];
  let before = last;
  for (let left = DATES_OF_SOURCES; left > 0; left--)
    before = previousDate(specs.entities.get(entity)!.calendar, before);
  const [index, test, value] =
    feeds.length === 1 ? ["files_by_status", "source IS ?", source] : ["files_by_date", "date > ?", before];
  const sql = `SELECT date, ${CHARTED.map((name) => `total(counts ->> '${name}') AS ${name}`)} FROM files INDEXED BY ${index}
    WHERE status = 'loaded' AND entity = ? AND ${test} GROUP BY date ORDER BY date DESC LIMIT ${MOST_LOADS + DATES_FOR_USUAL}`;
  return statement<DayCounts>(home, sql).all(entity, value).reverse();
}

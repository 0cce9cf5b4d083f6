// One feed's, or one entity's, loads over time, and what reconciling found.
import { lastReconciliation } from "../../audit/reconciliation.js";
import { statement } from "../../control/control.js";
import { keyColumns } from "../../spec/entity-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import type { Counts } from "../../values/feed.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";
import type { Standing } from "./standing.js";

const MOST_LOADS = 60;
/** Each day of an entity with sources may be hundreds of loads. */
const DAYS_OF_SOURCES = 30;
const MOST_DIFFERENCES = 50;
/** Of each table, those that differ first. */
const MOST_MEASURES = 20;
const CHARTED = ["received", "inserted", "updated", "deleted", "rejected"] as const;

export type DayCounts = Pick<Counts, (typeof CHARTED)[number]> & { date: IsoDate };

/** `feeds` are one feed, or all the sources of one entity. */
export function feedDetail(viewer: ViewerContext, feeds: Standing[]) {
  const { entity, mode, calendar, due, file } = viewer.specs.entities.get(feeds[0]!.entity)!;
  return {
    entity,
    mode,
    calendar: calendar.name,
    due,
    file,
    key: keyNames(viewer, entity),
    days: daysOf(viewer, feeds),
    reconciliation: reconciliationOf(viewer, entity),
  };
}

export function keyNames({ specs }: ViewerContext, entity: string): string[] {
  return keyColumns(specs.entities.get(entity)!).map(({ name }) => name);
}

function daysOf({ home }: ViewerContext, feeds: Standing[]): DayCounts[] {
  const { entity, source } = feeds[0]!;
  const last = feeds
    .flatMap(({ position }) => position.last ?? [])
    .sort()
    .at(-1);
  if (last === undefined) return [];
  const [index, test, value] =
    feeds.length === 1
      ? ["files_by_status", "source IS ?", source]
      : ["files_by_date", "date > ?", addDays(last, -DAYS_OF_SOURCES)];
  const sql = `SELECT date, ${CHARTED.map((name) => `total(counts ->> '${name}') AS ${name}`)} FROM files INDEXED BY ${index}
    WHERE status = 'loaded' AND entity = ? AND ${test} GROUP BY date ORDER BY date DESC LIMIT ${MOST_LOADS}`;
  return statement<DayCounts>(home, sql).all(entity, value).reverse();
}

/** The entity's last one, if it has had any. */
export function reconciliationOf(viewer: ViewerContext, entity: string) {
  const found = lastReconciliation(viewer.home, entity);
  if (!found) return null;
  const { status, at, loads, filesRead, differingRows, tables, differences, findings, unchecked } = found;
  const details = {
    measures: tables.flatMap(({ table, measures }) =>
      measures
        .toSorted((a, b) => Number(a.archive === a.stored) - Number(b.archive === b.stored))
        .slice(0, MOST_MEASURES)
        .map((each) => ({ table, ...each })),
    ),
    differences: differences.slice(0, MOST_DIFFERENCES),
    notes: [...findings, ...unchecked],
  };
  return { status, at, loads, filesRead, differingRows, details: valuesOnly(viewer, details) };
}
